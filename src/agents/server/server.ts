/** Puts the control plane, the chats and the command line together, and takes them apart again. */
import { join } from "node:path";
import type { Check } from "../../common/checks.ts";
import { maskSecrets, messageOf } from "../../common/errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import { operatorGateway } from "../../gateway/operator.ts";
import { carriedBundle } from "../../gateway/plugin/carried.ts";
import { Installer } from "../../gateway/plugin/install.ts";
import { displayAddress, gatewayId, type GatewayTarget, secretsOf } from "../../gateway/target.ts";
import { Attendance } from "../attach/attendance.ts";
import { answerEditor, type EditorRequest } from "../attach/requests.ts";
import { ChangeTracker } from "../changes/tracker.ts";
import { Worktrees } from "../changes/worktrees.ts";
import { Chats } from "../chat/chats.ts";
import { AgentTools } from "../chat/tools/agent_tools.ts";
import type { AgentsConfig } from "../config/config.ts";
import { Plane } from "../plane/plane.ts";
import { Retention } from "../plane/retention.ts";
import { openPlaneDatabase } from "../plane/schema.ts";
import { Store } from "../plane/store.ts";
import { caveatsOf } from "../policy/permission_mode.ts";
import { StdioRuntime } from "../runtime/stdio_runtime.ts";
import { answerRequest, type Request } from "../verbs.ts";
import { serverChecks } from "./checks.ts";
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
  const { target, directory, config } = settings;
  const secrets = secretsOf(target);

  await using parts = new AsyncDisposableStack();
  parts.use(await lockStateFolder(directory));
  pinGateway(directory, gatewayId(target.url));
  const store = new Store(parts.use(openPlaneDatabase(directory)), (text) => maskSecrets(text, secrets));
  const tracker = new ChangeTracker(join(directory, "agents-snapshots"), settings.environment);
  const worktrees = new Worktrees(join(directory, "agents-worktrees"), settings.environment);
  const attendance = new Attendance(directory);
  const isAttended = (sessionId: string) => attendance.isAttended(sessionId);
  const runtime = new StdioRuntime(settings.environment, secrets, directory);
  const plane = new Plane({ store, isAttended, runtime, tracker, worktrees, config, log });
  parts.defer(() => plane.stop());
  const gateway = operatorGateway(target, directory, (message) => settings.verbose && log(message));
  parts.defer(() => gateway.close());
  const checks = (): Promise<Check[]> => serverChecks(settings, chats, tools, retention);
  const chats = parts.use(new Chats({ ...settings, plane, gateway, log, checks }));
  if (settings.configureGateway) {
    chats.onEachConnection("install the plugin", () => installPlugin(gateway, directory, log));
  }
  const tools = parts.use(new AgentTools(chats));
  stayConnected(gateway, log, parts);
  parts.adopt(setInterval(() => plane.sweep(), SWEEP_MS), clearInterval);
  const retention = new Retention(store, config.keepClosedMs);
  log(retention.describe());
  parts.adopt(setInterval(() => prune(retention, [attendance, tracker], log), PRUNE_MS), clearInterval);

  for (const warning of [...settings.warnings, ...caveatsOf(config)]) log(warning);
  log(`Serving agents for ${displayAddress(target.url)}, with state in ${directory}.`);
  const answer = async (request: Request | EditorRequest) =>
    "editorVerb" in request
      ? answerEditor(plane, config, request)
      : await answerRequest({ plane, chats, checks }, request);
  await answerMail(directory, answer, log, stop);
  // While the chats can still be told.
  await plane.stop();
}

/** A gateway that refuses it would do so again, so only a passing fault is thrown, to be tried again. */
async function installPlugin(gateway: Gateway, directory: string, log: (message: string) => void): Promise<void> {
  try {
    if (await new Installer(gateway, log).handOver(carriedBundle(), directory)) log("Installed the gateway's plugin.");
  } catch (error) {
    if (isRetryable(error)) throw error;
    log(messageOf(error));
  }
}

/** Keeps trying to reach the gateway for as long as `parts` last, and logs when it comes, and why it is away. */
function stayConnected(gateway: Gateway, log: (message: string) => void, parts: AsyncDisposableStack): void {
  let lastFault: string | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  const connect = () => void gateway.ready().catch(() => {});
  parts.defer(() => clearTimeout(retry));
  parts.use(gateway.listen({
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
  }));
  connect();
}

function prune(
  retention: Retention,
  keepers: { forget(sessionId: string): void }[],
  log: (message: string) => void,
): void {
  try {
    const ids = retention.prune();
    if (ids.length > 0) log(`Deleted the closed sessions ${ids.join(", ")} (acp.keepClosedDays).`);
    for (const id of ids) for (const keeper of keepers) keeper.forget(id);
  } catch (error) {
    log(`Closed sessions could not be deleted: ${messageOf(error)}`);
  }
}
