/** Puts the control plane, the chats and the command line together, and takes them apart again. */
import { join } from "node:path";
import { maskSecrets, messageOf } from "../../common/errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { operatorGateway } from "../../gateway/operator.ts";
import { displayAddress, gatewayId, type GatewayTarget, secretsOf } from "../../gateway/target.ts";
import { Attendance } from "../attach/attendance.ts";
import { answerEditor, type EditorRequest } from "../attach/requests.ts";
import { ChangeTracker } from "../changes/tracker.ts";
import { Chats } from "../chat/chats.ts";
import type { AgentsConfig } from "../config/config.ts";
import { Plane } from "../plane/plane.ts";
import { Retention } from "../plane/retention.ts";
import { openPlaneDatabase } from "../plane/schema.ts";
import { Store } from "../plane/store.ts";
import { caveatsOf } from "../policy/permission_mode.ts";
import { canReap } from "../runtime/orphans.ts";
import { StdioRuntime } from "../runtime/stdio_runtime.ts";
import { answerRequest, type Check, type Request } from "../verbs.ts";
import { answerMail } from "./mailbox.ts";
import { lockStateFolder, pinGateway } from "./state_folder.ts";

const SWEEP_MS = 1_000;
const PRUNE_MS = 60_000;
/** The link itself gives up when it is refused, but someone may yet approve this device. */
const RETRY_REFUSED_MS = 30_000;

export interface ServerSettings {
  target: GatewayTarget;
  directory: string;
  config: AgentsConfig;
  /** What reading the configuration found. */
  warnings: string[];
  /** What every agent inherits. */
  environment: Record<string, string>;
  configureGateway: boolean;
  verbose: boolean;
}

/** Resolves when `stop` has aborted and every agent has ended. */
export async function serve(settings: ServerSettings, log: (message: string) => void, stop: AbortSignal) {
  const { target, directory, config, configureGateway } = settings;
  const secrets = secretsOf(target);
  const mask = (text: string) => maskSecrets(text, secrets);

  await using parts = new AsyncDisposableStack();
  parts.use(await lockStateFolder(directory));
  pinGateway(directory, gatewayId(target.url));
  const store = new Store(parts.use(openPlaneDatabase(directory)), mask);
  const tracker = new ChangeTracker(join(directory, "agents-snapshots"), settings.environment);
  const attendance = new Attendance(directory);
  const isAttended = (sessionId: string) => attendance.isAttended(sessionId);
  const runtime = new StdioRuntime(settings.environment, secrets, directory);
  const plane = new Plane({ store, isAttended, runtime, tracker, config, log });
  parts.defer(() => plane.stop());
  const gateway = operatorGateway(target, directory, (message) => settings.verbose && log(message));
  parts.defer(() => gateway.close());
  const chats = parts.use(new Chats({ plane, gateway, target, directory, config, configureGateway, log, checks }));
  parts.use(stayConnected(gateway, log));
  parts.adopt(setInterval(() => plane.sweep(), SWEEP_MS), clearInterval);
  const retention = new Retention(store, config.keepClosedMs);
  parts.use(keepPruning(retention, attendance, log));

  async function checks(): Promise<Check[]> {
    const link = await linkCheck(gateway, target);
    const all = [...ownChecks(settings, store, retention), link, ...link.ok ? await chats.checks() : []];
    return all.map((check) => ({ ...check, detail: mask(check.detail) }));
  }
  for (const warning of [...settings.warnings, ...caveatsOf(config)]) log(warning);
  log(`Serving agents for ${displayAddress(target.url)}, with state in ${directory}.`);
  const answer = async (request: Request | EditorRequest) =>
    "desk" in request
      ? answerEditor(plane, config, request)
      : await answerRequest({ plane, bindings: chats.bindings, checks }, request);
  await answerMail(directory, answer, log, stop);
}

function ownChecks({ directory, config, warnings }: ServerSettings, store: Store, retention: Retention): Check[] {
  const integrity = store.db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
  const open = `${store.openSessions().length} of ${config.maxConcurrentSessions} sessions are open.`;
  const agents = `${[...config.agents.keys()].join(", ")} may run in ${config.workspaceRoots.join(", ")}.`;
  return [
    { name: "server", ok: true, detail: `Running on ${directory}. ${open}` },
    checkResult("agents", agents, warnings.join(" ")),
    ...caveatsOf(config).map((detail): Check => ({ name: "permissions", ok: true, warning: true, detail })),
    checkResult(
      "database",
      `${store.db.path} is sound. ${retention.describe()}`,
      integrity !== "ok" && `${store.db.path} is damaged. Move it away.`,
    ),
    checkResult(
      "orphans",
      "Agents that a crash leaves are ended at the next start.",
      !canReap() && "Install ps (procps).",
    ),
  ];
}

async function linkCheck(gateway: Gateway, { url }: GatewayTarget): Promise<Check> {
  const fault = await gateway.ready().then(() => "", messageOf);
  return checkResult("gateway", `Connected to ${displayAddress(url)}.`, fault);
}

function checkResult(name: string, detailIfOk: string, fault: string | false): Check {
  return { name, ok: !fault, detail: fault || detailIfOk };
}

/** Keeps trying to reach the gateway, and logs when it comes, and why it is away. */
function stayConnected(gateway: Gateway, log: (message: string) => void): Disposable {
  let lastFault: string | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  const connect = () => void gateway.ready().catch(() => {});
  const listening = gateway.listen({
    onOnline({ server }) {
      lastFault = undefined;
      log(`Connected to gateway ${server.version}.`);
    },
    onOffline({ kind, reason, message }) {
      if (reason !== lastFault) log(`${message} The server keeps trying.`);
      lastFault = reason;
      clearTimeout(retry);
      if (kind === "credentials") retry = setTimeout(connect, RETRY_REFUSED_MS);
    },
  });
  connect();
  return {
    [Symbol.dispose]() {
      listening[Symbol.dispose]();
      clearTimeout(retry);
    },
  };
}

/** States the rule at once, applies it from a minute later on, and logs all that it deletes. */
function keepPruning(retention: Retention, attendance: Attendance, log: (message: string) => void): Disposable {
  log(retention.describe());
  const timer = setInterval(() => {
    try {
      const ids = retention.prune();
      if (ids.length > 0) log(`Deleted the closed sessions ${ids.join(", ")} (acp.keepClosedDays).`);
      for (const id of ids) attendance.forget(id);
    } catch (error) {
      log(`Closed sessions could not be deleted: ${messageOf(error)}`);
    }
  }, PRUNE_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
