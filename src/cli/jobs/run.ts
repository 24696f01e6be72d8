/** One turn without an editor: an ACP client of the bridge, both in this worker. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { bridgeAgent } from "../../bridge/agent.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { AgentClient, type TurnHandlers } from "../../client/agent_client.ts";
import { isHarmlessRead, optionFor } from "../../client/permissions.ts";
import { openThread } from "../../client/threads.ts";
import { Failure } from "../../common/errors.ts";
import { LONGEST_TIMER_MS, pause, within } from "../../common/waiting.ts";
import { jsonReport, type RunReport, textReport } from "../output/run_report.ts";
import { Screen } from "../output/screen.ts";
import { stdinText } from "../output/stdin_text.ts";
import { INTERRUPTED, outputBroken, type Stop, timedOut } from "../output/stop.ts";
import { onStopSignal } from "../signals.ts";

export type Approve = "none" | "reads" | "all";

export interface RunJob {
  settings: BridgeSettings;
  /** Undefined to read it from stdin. */
  prompt: string | undefined;
  attachments: acp.ContentBlock[];
  attachStdin: boolean;
  cwd: string;
  model: string | undefined;
  timeoutMs: number | undefined;
  json: boolean;
  approve: Approve;
}

const FAILED = 1;
/** The bridge answers a cancel at once. This only bounds the wait for a turn that had not begun. */
const CANCEL_WAIT_MS = 200;
const TOLD_WHEN_DETACHING = ["status", "turn_failed", "turn_cancelled"];

export async function run(job: RunJob): Promise<number> {
  /** Its reason is a `Stop`. */
  const stop = new AbortController();
  onStopSignal(() => stop.abort(INTERRUPTED));
  const { timeoutMs } = job;
  if (timeoutMs) setTimeout(() => stop.abort(timedOut(timeoutMs)), Math.min(timeoutMs, LONGEST_TIMER_MS));
  const stdout = new Screen(Deno.stdout, (error) => stop.abort(outputBroken(error)));
  const stderr = new Screen(Deno.stderr);
  const report = job.json ? jsonReport(stdout) : textReport(stdout, stderr);

  const bridge = bridgeAgent(job.settings);
  const client = new AgentClient(bridge.app, { forms: true, onUpdate: report.update });
  const turn = runTurn(job, client, report, stop.signal);
  try {
    await Promise.race([turn, pause(LONGEST_TIMER_MS, stop.signal)]);
    if (!stop.signal.aborted) return await turn;
    await within(CANCEL_WAIT_MS, turn);
    const { status, message }: Stop = stop.signal.reason;
    if (message) stderr.line(`claw-acp: ${message}`);
    return status;
  } finally {
    await bridge.shutDown();
  }
}

async function runTurn(job: RunJob, client: AgentClient, report: RunReport, stop: AbortSignal): Promise<number> {
  await client.initialize();
  const text = job.prompt ?? await stdinText();
  const attachments = [...job.attachments];
  if (job.attachStdin) attachments.push({ type: "resource", resource: { uri: "stdin", text: await stdinText() } });
  if (!text.trim() && attachments.length === 0) {
    throw new Failure("usage", "The prompt is empty.", "Give it as an argument, or on stdin.");
  }
  const { sessionId, configOptions, _meta } = await openThread(client, { cwd: job.cwd });
  report.session(sessionId, _meta?.sessionKey);
  if (job.model) await client.setOption(sessionId, "model", modelNamed(job.model, configOptions ?? []));

  const handlers: TurnHandlers = {
    onEvent(event) {
      if (!job.settings.detaches || TOLD_WHEN_DETACHING.includes(event.type)) report.event(event);
      else if (event.type === "turn_completed") report.detached(sessionId);
      // A command that the bridge answers by itself has its answer by now, and stdout is for the id.
      else if (event.type === "text_delta") report.event({ type: "status", text: event.text });
    },
    choose(request) {
      const allowed = job.approve === "all" || (job.approve === "reads" && isHarmlessRead(request.call, job.cwd));
      report.approval(request.call, allowed);
      return Promise.resolve(optionFor(request, allowed));
    },
    fill({ message }) {
      report.event({ type: "status", text: `The agent asked, and no one is here to answer: ${message}` });
      return Promise.resolve({ action: "decline" });
    },
  };
  const ending = await client.prompt(sessionId, [{ type: "text", text }, ...attachments], handlers, stop);
  return ending.type === "turn_completed" && ending.reason !== "refusal" ? 0 : FAILED;
}

/** A bare id stands for `provider/id` where only one provider has it. */
function modelNamed(name: string, options: acp.SessionConfigOption[]): string {
  const picker = options.find(({ id }) => id === "model");
  const values = picker?.type === "select" ? picker.options.flatMap((each) => "value" in each ? each.value : []) : [];
  const [only, another] = values.filter((value) => value.endsWith(`/${name}`));
  return values.includes(name) || !only || another ? name : only;
}
