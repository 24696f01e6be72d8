import { homedir } from "node:os";
import { dirname, join } from "node:path";
import { freePort } from "./free_port.ts";
import { gatewayConfig, openClawEnv } from "./gateway_config.ts";
import { installOpenClaw, LATEST_GATEWAY } from "./install/openclaw.ts";
import { deepMerge, type JsonObject } from "./json.ts";
import { LaterRelay } from "./later_relay.ts";
import { type ModelRequest, ScriptedModel } from "./model.ts";
import { type Command, run, runOrThrow, type RunResult } from "./run.ts";
import { type Signal, Subprocess } from "./subprocess.ts";
import { makeTempFolder, removeFolder } from "./temp_folder.ts";
import { until } from "./until.ts";

export interface GatewayOptions {
  version?: string;
  /** Makes every `exec` wait for an approval. */
  ask?: boolean;
  /** Deep-merged into `openclaw.json`. */
  config?: JsonObject;
  /** Added to the environment of the gateway and its CLI. */
  env?: Record<string, string>;
  /** Official plugins on npm, such as a channel. The gateway trusts only those that it has installed itself. */
  plugins?: string[];
  /** Gives up waiting for the first start. */
  signal?: AbortSignal;
}

const START_TIMEOUT_MS = 180_000;
const STOP_GRACE_MS = 30_000;

/** Starts a real OpenClaw gateway on loopback, with a home folder of its own and the scripted model. */
export async function startGateway(options: GatewayOptions = {}): Promise<Gateway> {
  const version = options.version ?? LATEST_GATEWAY;
  const gateway = new Gateway(version, await installOpenClaw(version), options.env);
  try {
    for (const name of options.plugins ?? []) await gateway.installFromNpm(name);
    await gateway.configure(options);
    await gateway.start(options.signal);
    return gateway;
  } catch (error) {
    await gateway[Symbol.asyncDispose]();
    throw error;
  }
}

export class Gateway implements AsyncDisposable {
  readonly port = freePort();
  readonly token = crypto.randomUUID();
  readonly home = makeTempFolder("gateway");
  readonly tokenFile = join(this.home, "token");
  readonly workspace = join(this.home, "workspace");
  readonly configPath = join(this.home, ".openclaw", "openclaw.json");
  /** The whole environment of the gateway and its CLI. */
  readonly env: Record<string, string>;
  readonly #model = new ScriptedModel();
  #process?: Subprocess;
  #relay?: LaterRelay;
  #stdout = "";

  constructor(readonly version: string, readonly openclaw: Command, env: Record<string, string> = {}) {
    this.env = { ...openClawEnv(openclaw[0], this.home), ...env };
  }

  get url(): string {
    return this.#relay?.url ?? `ws://127.0.0.1:${this.port}`;
  }

  /** While `work` runs, `url` leads through a relay that speaks as later releases do. */
  async asLaterRelease(work: () => Promise<void>): Promise<void> {
    await using _relay = this.#relay = new LaterRelay(this.port);
    await work().finally(() => this.#relay = undefined);
  }

  /** The request bodies that the model has received, oldest first. */
  get modelRequests(): readonly ModelRequest[] {
    return this.#model.requests;
  }

  /** What the latest gateway process has printed. */
  get log(): string {
    return this.#stdout + (this.#process?.stderr ?? "");
  }

  /** Runs the `openclaw` CLI against this gateway. */
  cli(...args: string[]): Promise<RunResult> {
    return run([...this.openclaw, ...args], { cwd: this.home, env: this.env, clearEnv: true });
  }

  /** With the user's own settings and cache for npm, which this gateway's home folder lacks. */
  async installFromNpm(name: string): Promise<void> {
    const npm = { npm_config_userconfig: join(homedir(), ".npmrc"), npm_config_cache: join(homedir(), ".npm") };
    const usersOwn = Object.entries(Deno.env.toObject()).filter(([name]) =>
      /^npm_config_(registry|userconfig|cache)$|_proxy$|_CA_CERTS$/i.test(name)
    );
    const env = { ...npm, ...Object.fromEntries(usersOwn), ...this.env };
    const command = [...this.openclaw, "plugins", "install", `npm:${name}@${this.version}`] as const;
    await runOrThrow(command, { cwd: this.home, env, clearEnv: true });
  }

  /** Writes the configuration for the next start. */
  async configure({ ask = false, config = {} }: Pick<GatewayOptions, "ask" | "config">): Promise<void> {
    const { version, port, token, home, workspace } = this;
    const defaults = gatewayConfig({ version, port, token, home, workspace, ask, modelUrl: this.#model.baseUrl });
    await Deno.mkdir(workspace, { recursive: true });
    await Deno.mkdir(dirname(this.configPath), { recursive: true });
    await Deno.writeTextFile(this.configPath, JSON.stringify(deepMerge(defaults, config), null, 2), { mode: 0o600 });
    await Deno.writeTextFile(this.tokenFile, `${token}\n`, { mode: 0o600 });
  }

  /** Starts the stopped gateway, on the same port and with the same state, and waits until it is ready. */
  async start(signal?: AbortSignal): Promise<void> {
    this.#stdout = "";
    const options = { cwd: this.home, env: this.env };
    const process = new Subprocess([...this.openclaw, "gateway"], options, (text) => this.#stdout += text);
    this.#process = process;
    try {
      await until(() => {
        signal?.throwIfAborted();
        if (process.status) throw new Error("It exited.");
        return this.#isReady();
      }, { what: "it to be ready", timeoutMs: START_TIMEOUT_MS, intervalMs: 100 });
    } catch (cause) {
      signal?.throwIfAborted();
      throw new Error(`Gateway ${this.version} did not start:\n${this.log.slice(-3000)}`, { cause });
    }
  }

  async stop(signal: Signal = "SIGTERM"): Promise<void> {
    this.#process?.kill(signal);
    await this.#process?.waitOrKill(STOP_GRACE_MS);
  }

  async restart(signal: Signal = "SIGTERM"): Promise<void> {
    await this.stop(signal);
    await this.start();
  }

  async [Symbol.asyncDispose](): Promise<void> {
    await this.stop("SIGKILL");
    await this.#model[Symbol.asyncDispose]();
    await removeFolder(this.home);
  }

  async #isReady(): Promise<boolean> {
    try {
      const response = await fetch(`http://127.0.0.1:${this.port}/readyz`, { signal: AbortSignal.timeout(5000) });
      await response.body?.cancel();
      return response.ok;
    } catch {
      return false;
    }
  }
}
