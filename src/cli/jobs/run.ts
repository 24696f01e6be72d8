/** One turn without an editor: an ACP client of the bridge, both in this worker. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { fileURLToPath } from "node:url";
import { bridgeAgent } from "../../bridge/agent.ts";
import { openGatewayLink } from "../../bridge/gateway_link.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { AgentClient, type Form } from "../../client/agent_client.ts";
import { isHarmlessRead, optionFor, type PermissionRequest } from "../../client/permissions.ts";
import { Failure, messageOf } from "../../common/errors.ts";
import { LONGEST_TIMER_MS, pause, within } from "../../common/waiting.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { LIFT_WAIT_MS } from "../../gateway/sessions/read_only.ts";
import { keepsReadOnly } from "../../gateway/tools/readers.ts";
import { type Beginning, Controller, type View } from "../../terminal/controller.ts";
import { FinalPrinter, JsonPrinter, type RunPrinter, TextPrinter } from "../../terminal/run_printers.ts";
import { Output } from "../../terminal/output.ts";
import { stdinText } from "../../terminal/stdin_text.ts";
import { escapedReadOnly, INTERRUPTED, outputBroken, type Stop, timedOut } from "../../terminal/stop.ts";
import type { TurnEvent } from "../../turn/events.ts";
import { answerAfter } from "../../turn/fold.ts";
import { CostGuard } from "../run/cost_guard.ts";
import type { OutputSchema } from "../run/output_schema.ts";
import type { SchemaFile } from "../run/schema_file.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

export type Approve = "none" | "reads" | "edits" | "all";
export type RunFormat = "text" | "final" | "json";

/** Without a `prompt`, that is read from stdin. */
export interface RunJob extends Beginning {
  settings: BridgeSettings;
  attachStdin: boolean;
  /** Something may be waiting on stdin that the user meant to send. */
  ignoresStdin: boolean;
  thinking: string | undefined;
  title: string | undefined;
  timeoutMs: number | undefined;
  maxCostUsd: number | undefined;
  format: RunFormat;
  schema: SchemaFile | undefined;
  approve: Approve;
}

const FAILED = 1;
/** The bridge answers a cancel at once. This only bounds the wait for a turn that had not begun. */
const CANCEL_WAIT_MS = 200;
const DELETE_WAIT_MS = 15_000;
const TOLD_WHEN_DETACHING = ["status", "turn_failed", "turn_cancelled"];
const TRIES_FOR_SCHEMA = 2;

export async function run(job: RunJob): Promise<number> {
  const schema = job.schema && new (await import("../run/output_schema.ts")).OutputSchema(job.schema);
  const settings = { ...job.settings, isHeadless: !job.model && !job.thinking };
  // ACP tells a cost only after a turn, and without its subagents', so the guard reads it on the bridge's connection.
  const link = job.maxCostUsd ? openGatewayLink(settings) : undefined;
  const bridge = bridgeAgent(settings, { link });
  try {
    return await new UnattendedView(job, bridge.app, schema, link?.gateway).run();
  } finally {
    await bridge.shutDown();
  }
}

/** A conversation of one prompt, where the flags answer in the user's place. */
class UnattendedView implements View {
  readonly hasPolicy = true;
  /** Its reason is a `Stop`. */
  readonly #stop = new AbortController();
  readonly #stderr = new Output(Deno.stderr);
  readonly #printer: RunPrinter;
  readonly #controller: Controller;
  readonly #costGuard: CostGuard | undefined;
  /** The agent's words since its last tool call. */
  #message = "";

  constructor(
    private readonly job: RunJob,
    agent: acp.AgentApp,
    private readonly schema: OutputSchema | undefined,
    gateway: Gateway | undefined,
  ) {
    const stdout = new Output(Deno.stdout, (error) => this.#stop.abort(outputBroken(error)));
    this.#printer = job.format === "json"
      ? new JsonPrinter(stdout, this.#stop.signal)
      : new (job.format === "final" || schema ? FinalPrinter : TextPrinter)(stdout, this.#stderr);
    const client = new AgentClient(agent, { forms: true, onUpdate: (update) => this.#onUpdate(update) });
    this.#controller = new Controller(client, job, this);
    this.#costGuard = gateway && new CostGuard(gateway, job.maxCostUsd!, (reason) => this.#stop.abort(reason));
  }

  /** Gives the exit status. */
  async run(): Promise<number> {
    const { timeoutMs, settings } = this.job;
    onStopSignal(() => this.#stop.abort(INTERRUPTED));
    if (timeoutMs) setTimeout(() => this.#stop.abort(timedOut(timeoutMs)), Math.min(timeoutMs, LONGEST_TIMER_MS));
    const turn = this.#turn();
    let status = FAILED;
    try {
      await Promise.race([turn, pause(LONGEST_TIMER_MS, this.#stop.signal)]);
      status = await (this.#stop.signal.aborted ? this.#giveUp(turn, this.#stop.signal.reason) : turn);
    } finally {
      if (settings.ephemeral && !await this.#discardThread()) status ||= FAILED;
    }
    return status;
  }

  onThread({ sessionId, _meta }: acp.NewSessionResponse): void {
    this.#printer.print({ type: "session", sessionId, sessionKey: _meta?.sessionKey });
    this.#noteKey(_meta);
  }

  onEvent(event: TurnEvent): void {
    // Whether the run is complete too is for `#converse` to say.
    if (event.type === "turn_completed") return;
    const { detaches, readOnly } = this.job.settings;
    if (!detaches || TOLD_WHEN_DETACHING.includes(event.type)) this.#printer.print(event);
    // A command that the bridge answers by itself has its answer by now, and stdout is for the id.
    else if (event.type === "text_delta") this.#printer.print({ type: "status", text: event.text });
    this.#message = event.type === "tool_started" ? "" : answerAfter(this.#message, event);
    this.#costGuard?.take(event);
    if (readOnly && "call" in event && !keepsReadOnly(event.call)) this.#stop.abort(escapedReadOnly(event.call.name));
  }

  choose(request: PermissionRequest): Promise<string | undefined> {
    const { approve, settings, cwd } = this.job;
    const { call } = request;
    const allowed = (approve === "all" && !settings.readOnly) || (approve !== "none" && isHarmlessRead(call, cwd));
    this.#printer.print({ type: "approval", title: call.title, input: call.input, allowed });
    return Promise.resolve(optionFor(request, allowed));
  }

  fill({ message }: Form): Promise<acp.CreateElicitationResponse> {
    this.#printer.print({ type: "status", text: `The agent asked, and no one is here to answer: ${message}` });
    return Promise.resolve({ action: "decline" });
  }

  #onUpdate(update: acp.SessionUpdate): void {
    if (update.sessionUpdate === "session_info_update") this.#noteKey(update._meta);
    if (update.sessionUpdate !== "usage_update") return;
    this.#printer.print({ type: "usage", used: update.used, size: update.size, cost: update.cost });
  }

  #noteKey(meta: acp.NewSessionResponse["_meta"]): void {
    if (this.#costGuard && typeof meta?.sessionKey === "string") this.#costGuard.key = meta.sessionKey;
  }

  async #turn(): Promise<number> {
    const { cwd, model, thinking, title } = this.job;
    const { client } = this.#controller;
    await client.initialize();
    const prompt = await this.#readPrompt();
    const { sessionId } = await this.#controller.open({ cwd }, model);
    if (thinking) await client.setOption(sessionId, "thought_level", thinking);
    if (title) await this.#nameThread(sessionId, title);
    if (this.#stop.signal.aborted) return FAILED;
    this.#stop.signal.addEventListener("abort", () => this.#controller.cancel());
    using _watch = this.#costGuard?.watch();
    return await this.#converse(prompt, TRIES_FOR_SCHEMA);
  }

  async #converse(prompt: acp.ContentBlock[], triesLeft: number): Promise<number> {
    const { schema, job } = this;
    const printer = this.#printer;
    this.#message = "";
    const ending = await this.#controller.send(prompt);
    if (ending.type !== "turn_completed") return FAILED;
    await this.#costGuard?.settle(job.settings.graceMs);
    if (this.#stop.signal.aborted) return FAILED;

    const judgement = ending.reason === "refusal" ? undefined : schema?.judge(this.#message, ending.reason);
    if (judgement) printer.print(judgement);
    if (schema && judgement?.type === "output_rejected") {
      if (triesLeft > 1) return await this.#converse(schema.correction(judgement.errors), triesLeft - 1);
      const failure = new Failure("failed", "The second answer does not fit the schema either.");
      printer.print({ type: "turn_failed", message: failure.message });
      throw failure;
    }
    printer.print(job.settings.detaches ? { type: "detached", sessionId: this.#controller.thread!.id } : ending);
    if (printer.failure) throw printer.failure;
    return ending.reason === "refusal" ? FAILED : 0;
  }

  async #readPrompt(): Promise<acp.ContentBlock[]> {
    const { job, schema } = this;
    for (const warning of schema?.warnings ?? []) this.#warn(warning);
    if (job.ignoresStdin) this.#warn("Stdin was not read. To attach it, add --file -");
    const text = job.prompt ?? await stdinText();
    const prompt = this.#controller.promptOf(text);
    if (job.attachStdin) prompt.push({ type: "resource", resource: { uri: "stdin", text: await stdinText() } });
    if (!text.trim() && prompt.length === 1) {
      throw new Failure("usage", "The prompt is empty.", "Give it as an argument, or on stdin.");
    }
    for (const { resource } of prompt.filter((block) => block.type === "resource")) {
      if (("text" in resource ? resource.text : resource.blob).trim()) continue;
      const name = resource.uri.startsWith("file:") ? fileURLToPath(resource.uri) : "on stdin";
      this.#warn(`The attachment ${name} is empty.`);
    }
    return [...prompt, ...schema?.instructions ?? []];
  }

  /** The gateway lets no two sessions have one name, and a job that runs every night gives the same one each time. */
  async #nameThread(id: string, title: string): Promise<void> {
    const { client } = this.#controller;
    try {
      await client.setTitle(id, title);
    } catch (error) {
      if (!(error instanceof Failure) || error.kind !== "invalid") throw error;
      const dated = `${title} (${new Date().toISOString()})`;
      await client.setTitle(id, dated).catch(() => Promise.reject(error));
      this.#warn(`Another thread has that title, so this one is "${dated}".`);
    }
  }

  async #giveUp(turn: Promise<unknown>, { status, message }: Stop): Promise<number> {
    await within(CANCEL_WAIT_MS + (this.#controller.thread && this.job.settings.readOnly ? LIFT_WAIT_MS : 0), turn);
    if (this.#controller.thread) this.#printer.print({ type: "turn_cancelled", elsewhere: false });
    if (message) this.#warn(message);
    return status;
  }

  /** False if a thread is left. */
  async #discardThread(): Promise<boolean> {
    const { client, thread } = this.#controller;
    if (!thread) return true;
    let problem: string | undefined = "The gateway did not answer.";
    const deleting = client.deleteSession(thread.id).then(() => undefined, messageOf);
    await within(DELETE_WAIT_MS, deleting.then((outcome) => problem = outcome));
    if (problem) this.#warn(`The thread ${thread.id} was not deleted. ${problem}`);
    return !problem;
  }

  #warn(text: string): void {
    this.#stderr.line(`claw-acp: ${text}`);
  }
}

serveAsWorker(run);
