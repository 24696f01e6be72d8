import type { ClientCapabilities, NewSessionRequest } from "@agentclientprotocol/sdk/unstable";
import { dirname, join } from "node:path";
import { EXECUTABLE } from "../scripts/project.ts";
import { Editor } from "./editor.ts";
import type { Gateway } from "./gateway.ts";
import { userCacheFolder } from "./install/cache.ts";
import { Line } from "./line.ts";
import { type Command, run, type RunResult } from "./run.ts";
import { makeTempFolder, removeFolder } from "./temp_folder.ts";

export interface LaunchOptions {
  /** The default is the built executable. */
  command?: Command;
  /** The default is the gateway's; null passes no `--url`. */
  url?: string | null;
  /** The flags that give the secret. The default is the gateway's token file. */
  auth?: readonly string[];
  args?: readonly string[];
  /** The name of the home folder. Editors with the same one share their stored state. */
  home?: string;
  /** Where the agent is started. The default is the project folder. */
  cwd?: string;
  /** Added to a bare environment; `undefined` removes a variable. */
  env?: Record<string, string | undefined>;
  /** How long a request may stay unanswered. */
  timeoutMs?: number;
}

export interface SessionOptions extends LaunchOptions {
  capabilities?: ClientCapabilities;
  /** The name that the client gives, such as "zed". */
  client?: string;
  params?: Partial<NewSessionRequest>;
}

/** What one test works with: a project folder, home folders, editors and lines. Disposal ends and removes them all. */
export class Workbench implements AsyncDisposable {
  readonly root = makeTempFolder("test");
  readonly project = this.folder("project");
  readonly home = this.folder("home");
  readonly #resources = new AsyncDisposableStack();

  constructor(readonly gateway?: Pick<Gateway, "url" | "tokenFile">) {
    this.#resources.defer(() => removeFolder(this.root));
  }

  /** Creates a folder under the root, and returns its path. */
  folder(name: string): string {
    const path = join(this.root, name);
    Deno.mkdirSync(path, { recursive: true });
    return path;
  }

  /** Writes a file under the root, and returns its path. */
  file(name: string, text: string): string {
    this.folder(dirname(name));
    const path = join(this.root, name);
    Deno.writeTextFileSync(path, text);
    return path;
  }

  /** Starts the agent in the project folder. */
  editor(options: LaunchOptions = {}): Editor {
    const {
      command = [EXECUTABLE],
      url = this.gateway?.url,
      auth = this.gateway ? ["--token-file", this.gateway.tokenFile] : [],
      args = [],
      cwd = this.project,
    } = options;
    const flags = [...url ? ["--url", url] : [], ...auth, ...args];
    return this.#resources.use(
      new Editor([...command, ...flags], { cwd, env: this.#env(options), timeoutMs: options.timeoutMs }),
    );
  }

  /** Starts and initializes the agent, and opens a session in the project folder. */
  async session(options: SessionOptions = {}): Promise<{ editor: Editor; sessionId: string }> {
    const editor = this.editor(options);
    await editor.initialize(options.capabilities, options.client);
    return { editor, sessionId: await editor.newSession(this.project, options.params) };
  }

  /** Runs the built executable to its end, with these arguments only and no input. */
  run(args: readonly string[], options: Pick<LaunchOptions, "home" | "env"> = {}): Promise<RunResult> {
    return run([EXECUTABLE, ...args], { cwd: this.project, env: this.#env(options), clearEnv: true });
  }

  async line(targetUrl = this.gateway?.url): Promise<Line> {
    if (!targetUrl) throw new Error("A line needs a gateway or a URL");
    return this.#resources.use(await Line.open(targetUrl));
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync();
  }

  #env({ home = "home", env }: LaunchOptions): Record<string, string> {
    // With the real cache folder, the offline form is unpacked once and not for every test.
    const all = { PATH: "/usr/bin:/bin", HOME: this.folder(home), XDG_CACHE_HOME: userCacheFolder(), ...env };
    return Object.fromEntries(Object.entries(all).filter(([, value]) => value !== undefined));
  }
}
