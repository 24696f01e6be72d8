/** One turn without an editor: an ACP client of the bridge, both in this worker. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { fileURLToPath } from "node:url";
import { bridgeAgent } from "../../bridge/agent.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { AgentClient, type TurnHandlers } from "../../client/agent_client.ts";
import { isHarmlessRead, optionFor } from "../../client/permissions.ts";
import { openThread, setModel } from "../../client/threads.ts";
import { Failure, messageOf } from "../../common/errors.ts";
import { LONGEST_TIMER_MS, pause, within } from "../../common/waiting.ts";
import { LIFT_WAIT_MS } from "../../gateway/sessions/read_only.ts";
import { keepsReadOnly } from "../../gateway/tools/readers.ts";
import { finalReport, jsonReport, type RunReport, textReport } from "../../terminal/run_report.ts";
import { Output } from "../../terminal/output.ts";
import { stdinText } from "../../terminal/stdin_text.ts";
import { escapedReadOnly, INTERRUPTED, outputBroken, type Stop, timedOut } from "../../terminal/stop.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

export type Approve = "none" | "reads" | "edits" | "all";
export type Format = "text" | "final" | "json";

export interface RunJob {
  settings: BridgeSettings;
  /** Undefined to read it from stdin. */
  prompt: string | undefined;
  attachments: acp.ContentBlock[];
  attachStdin: boolean;
  /** Something may be waiting on stdin that the user meant to send. */
  ignoresStdin: boolean;
  cwd: string;
  model: string | undefined;
  thinking: string | undefined;
  title: string | undefined;
  timeoutMs: number | undefined;
  format: Format;
  approve: Approve;
}

const FAILED = 1;
/** The bridge answers a cancel at once. This only bounds the wait for a turn that had not begun. */
const CANCEL_WAIT_MS = 200;
const DELETE_WAIT_MS = 15_000;
const TOLD_WHEN_DETACHING = ["status", "turn_failed", "turn_cancelled"];

export async function run(job: RunJob): Promise<number> {
  /** Its reason is a `Stop`. */
  const stop = new AbortController();
  onStopSignal(() => stop.abort(INTERRUPTED));
  const { timeoutMs } = job;
  if (timeoutMs) setTimeout(() => stop.abort(timedOut(timeoutMs)), Math.min(timeoutMs, LONGEST_TIMER_MS));
  const stdout = new Output(Deno.stdout, (error) => stop.abort(outputBroken(error)));
  const stderr = new Output(Deno.stderr);
  const report = job.format === "json"
    ? jsonReport(stdout, stop.signal)
    : (job.format === "final" ? finalReport : textReport)(stdout, stderr);
  const warn = (text: string) => stderr.line(`claw-acp: ${text}`);

  const bridge = bridgeAgent(job.settings);
  const client = new AgentClient(bridge.app, { forms: true, onUpdate: report.update });
  let threadId: string | undefined;
  const turn = runTurn(job, { client, report, stop, warn, onThread: (id) => threadId = id });
  let status = FAILED;
  try {
    await Promise.race([turn, pause(LONGEST_TIMER_MS, stop.signal)]);
    if (stop.signal.aborted) {
      await within(CANCEL_WAIT_MS + (threadId && job.settings.readOnly ? LIFT_WAIT_MS : 0), turn);
      const reason: Stop = stop.signal.reason;
      if (threadId) report.stopped();
      if (reason.message) warn(reason.message);
      status = reason.status;
    } else status = await turn;
  } finally {
    const problem = threadId && job.settings.ephemeral && await discard(client, threadId);
    if (problem) {
      warn(`The thread ${threadId} was not deleted. ${problem}`);
      status ||= FAILED;
    }
    await bridge.shutDown();
  }
  return status;
}

interface TurnContext {
  client: AgentClient;
  report: RunReport;
  stop: AbortController;
  warn(text: string): void;
  onThread(sessionId: string): void;
}

/** Gives what went wrong, if anything did. */
async function discard(client: AgentClient, sessionId: string): Promise<string | undefined> {
  let problem: string | undefined = "The gateway did not answer.";
  const deleting = client.deleteSession(sessionId).then(() => undefined, messageOf);
  await within(DELETE_WAIT_MS, deleting.then((outcome) => problem = outcome));
  return problem;
}

async function promptOf(job: RunJob, warn: TurnContext["warn"]): Promise<acp.ContentBlock[]> {
  if (job.ignoresStdin) warn("Stdin was not read. To attach it, add --file -");
  const text = job.prompt ?? await stdinText();
  const attachments = [...job.attachments];
  if (job.attachStdin) attachments.push({ type: "resource", resource: { uri: "stdin", text: await stdinText() } });
  if (!text.trim() && attachments.length === 0) {
    throw new Failure("usage", "The prompt is empty.", "Give it as an argument, or on stdin.");
  }
  for (const block of attachments) {
    if (block.type !== "resource") continue;
    const { resource } = block;
    if (("text" in resource ? resource.text : resource.blob).trim()) continue;
    warn(`The attachment ${resource.uri.startsWith("file:") ? fileURLToPath(resource.uri) : "on stdin"} is empty.`);
  }
  return [{ type: "text", text }, ...attachments];
}

async function runTurn(job: RunJob, { client, report, stop, warn, onThread }: TurnContext): Promise<number> {
  await client.initialize();
  const prompt = await promptOf(job, warn);
  const thread = await openThread(client, { cwd: job.cwd });
  const { sessionId, _meta } = thread;
  onThread(sessionId);
  report.session(sessionId, _meta?.sessionKey);
  if (job.model) await setModel(client, thread, job.model);
  if (job.thinking) await client.setOption(sessionId, "thought_level", job.thinking);
  if (job.title) await nameThread(client, sessionId, job.title, warn);

  const handlers: TurnHandlers = {
    onEvent(event) {
      if (!job.settings.detaches || TOLD_WHEN_DETACHING.includes(event.type)) report.event(event);
      else if (event.type === "turn_completed") report.detached(sessionId);
      // A command that the bridge answers by itself has its answer by now, and stdout is for the id.
      else if (event.type === "text_delta") report.event({ type: "status", text: event.text });
      if (job.settings.readOnly && "call" in event && !keepsReadOnly(event.call)) {
        stop.abort(escapedReadOnly(event.call.name));
      }
    },
    choose(request) {
      const allowsAll = job.approve === "all" && !job.settings.readOnly;
      const allowed = allowsAll || (job.approve !== "none" && isHarmlessRead(request.call, job.cwd));
      report.approval(request.call, allowed);
      return Promise.resolve(optionFor(request, allowed));
    },
    fill({ message }) {
      report.event({ type: "status", text: `The agent asked, and no one is here to answer: ${message}` });
      return Promise.resolve({ action: "decline" });
    },
  };
  const ending = await client.prompt(sessionId, prompt, handlers, stop.signal);
  if (!stop.signal.aborted) report.checkAnswer?.();
  return ending.type === "turn_completed" && ending.reason !== "refusal" ? 0 : FAILED;
}

/** The gateway lets no two sessions have one name, and a job that runs every night gives the same one each time. */
async function nameThread(client: AgentClient, id: string, title: string, warn: TurnContext["warn"]): Promise<void> {
  try {
    await client.setTitle(id, title);
  } catch (error) {
    if (!(error instanceof Failure) || error.kind !== "invalid") throw error;
    const dated = `${title} (${new Date().toISOString()})`;
    await client.setTitle(id, dated).catch(() => Promise.reject(error));
    warn(`Another thread has that title, so this one is "${dated}".`);
  }
}

serveAsWorker(run);
