/** One run of the model gateway: its events and rows, in the order and manner of either release. */
import type { Dice } from "../../harness/dice.ts";
import { type Answer, isProjectTool } from "../../src/plugin/protocol.ts";
import type { Message, Script, Text, Tool } from "./script.ts";

export const VERSIONS = ["2026.9.6", "2026.6.11"];

/** A message, a tool call or a steer that really happened. Unless it is stored, a restart loses it. */
export interface Line {
  text?: string;
  toolId?: string;
  steerId?: string;
  outcome?: { ok: boolean; output?: string };
  isStored: boolean;
  hasStoredResult?: boolean;
  /** Of a call in the user's project. `answer` is what the model was told. */
  lent?: { tool: Tool; answer?: Answer };
}

/** `client` is any `chat.send`, and `post` the result of a job that ran in another session. */
export type Source = "client" | "chat" | "heartbeat" | "post";

/** All that the gateway did for one prompt, over all of its runs. The checks compare what was shown with this. */
export class Work {
  readonly said: Line[] = [];
  readonly thought: Line[] = [];
  isAccepted = false;
  /** How often its prompt began to run. */
  starts = 0;
  /** Its runs take longer, so that one which should have been stopped does not just end. */
  isSlow = false;
  ending?: "end_turn" | "max_tokens" | "turn_failed" | "turn_cancelled" | "cut_short";
  /** The work whose run it was steered into. */
  joined?: Work;
  /** The work whose subagent it answers, too late to be part of it. */
  reportsFor?: Work;
  isRewound = false;
  /** A limit: the oldest release stores no run with an answer, so of two reports one may pass for the start of the other. */
  hasAlikeReports = false;

  /** The bridge gives a prompt of its editor's another `id`. */
  constructor(public id: string, readonly script: Script, readonly source: Source = "client", readonly name = id) {}

  get isQuiet(): boolean {
    const [first] = this.script.messages;
    // A report that the gateway refused to run has neither a prompt nor a word.
    if (this.reportsFor && this.ending === "turn_failed") return this.said.length === 0;
    return this.source === "heartbeat" && (first.text.stored === "HEARTBEAT_OK" || this.ending !== "end_turn");
  }
}

export interface RunHost {
  isNew: boolean;
  dice: Dice;
  emit(run: ModelRun, event: string, payload: object): void;
  store(run: ModelRun, row: object): void;
  /** The run is woken with the decision. */
  requestApproval(run: ModelRun, tool: Tool): void;
  /** The run is woken with the answer. */
  callProject(run: ModelRun, tool: Tool): void;
  spawn(run: ModelRun, tool: Tool, line: Line): { childSessionKey: string; runId: string };
  /** Stores the prompts that wait to be steered into the run. */
  takeSteers(run: ModelRun): Work[];
  /** It has sent its ending. Late events may follow. */
  ended(run: ModelRun): void;
}

const NO_RESPONSE = "⚠️ Agent couldn't generate a response. Please try again.";
const content = (text: string) => [{ type: "text", text }];

export function argumentsOf({ id, name }: Tool): object {
  if (name === "exec" || name === "project_run") return { command: `run ${id}` };
  // It would fit a second time.
  if (name === "project_edit") return { path: `${id}.txt`, old_text: "end", new_text: "more\nend" };
  return name === "read" ? { path: `${id}.txt` } : { task: id };
}

export const isInDoubt = (answer?: Answer): boolean => !answer || /may or may not/.test(answer.error);

/** Yields how long to wait. */
type Steps = Generator<number, void, string | Answer | undefined>;

export class ModelRun {
  /** The messages that are not stored yet. */
  readonly remaining: Message[];
  /** Until its prompt is stored, nobody can show it. */
  beganAt = Date.now();
  hasStarted = false;
  /** The connection that has had an event of its work. */
  knownTo: object | undefined;
  /** Since its last event, so that the steer has hidden it until now. */
  hasJustTakenSteer = false;
  readonly #halting = new AbortController();
  readonly halted = this.#halting.signal;
  readonly #steps: Steps;
  #timer: ReturnType<typeof setTimeout> | undefined;
  /** The messages that were streamed, which `chat` events join. */
  readonly #streamed: string[] = [];
  #unstored: Line | undefined;
  #prompt: object | undefined;
  #storesPrompt: "before start" | "after start" | undefined;
  readonly #postponed: (() => void)[] = [];
  #hasFailedCommand = false;
  #results: { line: Line; row: object }[] = [];

  constructor(
    private readonly host: RunHost,
    readonly sessionKey: string,
    readonly runId: string,
    readonly work: Work,
    readonly script: Script,
  ) {
    this.remaining = [...script.messages];
    this.#steps = this.#play();
    this.#timer = setTimeout(() => this.wake(), this.#delay());
  }

  /** It has left the queue, and has no row yet. */
  get isPending(): boolean {
    return this.#storesPrompt === "after start" && this.#prompt !== undefined;
  }

  wake(news?: string | Answer): void {
    const { done, value } = this.#steps.next(news);
    if (!done && value < Infinity) this.#timer = setTimeout(() => this.wake(), value);
  }

  /** Stops it without a word, as a crash does. */
  halt(): void {
    clearTimeout(this.#timer);
    this.#steps.return();
    this.#halting.abort("halted");
    this.#storePrompt();
    this.#doPostponed();
  }

  /** A busy gateway names a run as the session's before it has stored its prompt. A queued run, or any of 2026.6.11, even starts first. */
  storeLate(prompt: object, when: "before start" | "after start"): void {
    this.#storesPrompt = when;
    this.#prompt = prompt;
  }

  /** Does this a moment later, or when the next message is stored. */
  postpone(act: () => void): void {
    if (this.#postponed.push(act) === 1) setTimeout(() => this.#doPostponed(), this.host.dice.between(100, 900));
  }

  #doPostponed(): void {
    for (const act of this.#postponed.splice(0)) act();
  }

  #storePrompt(): void {
    if (!this.#prompt) return;
    this.beganAt = Date.now();
    this.#store(this.#prompt);
    this.#prompt = undefined;
  }

  abort(): void {
    this.halt();
    this.#storeResults();
    const { isNew } = this.host;
    const text = isNew ? this.#streamed.join("\n\n") : this.#unstored?.text ?? "";
    if (!isNew) this.#store({ role: "assistant", content: content(text), stopReason: "aborted" });
    else if (text) {
      const mark = { idempotencyKey: `${this.runId}:assistant`, openclawAbort: { aborted: true } };
      this.#store({ role: "assistant", content: content(text), stopReason: "stop", ...mark });
    }
    this.#end("turn_cancelled", { state: "aborted", stopReason: "rpc", ...this.#closing });
    this.#agent("lifecycle", { phase: "end", status: "cancelled", aborted: true, stopReason: "rpc" });
  }

  /** Fails it before it has reached the model, as a gateway does that has begun to drain. */
  refuse(): void {
    this.halt();
    const details = { runId: this.runId, error: "Gateway is draining; new tasks are not accepted" };
    this.#store({ role: "custom", customType: "run-failed-before-reply", content: details.error, details });
    this.#end("turn_failed", { state: "error", errorMessage: details.error });
  }

  /** Fails it between two messages. Only its row has the cause. */
  fail(errorMessage: string): void {
    this.halt();
    this.#store({ role: "assistant", content: content(""), stopReason: "error", errorMessage });
    this.#end("turn_failed", { state: "error", errorMessage: "⚠️ Agent run failed." });
  }

  *#play(): Steps {
    if (this.#storesPrompt === "before start") yield* this.#storePromptWithin(2_000);
    const { finish, messages: [first] } = this.script;
    if (finish === "command") {
      const message = { role: "assistant", content: content(first.text.stored), stopReason: "stop" };
      this.work.said.push({ text: first.text.shown, isStored: true });
      this.#store({ ...message, model: "gateway-injected", idempotencyKey: this.runId });
      return this.#end("end_turn", { state: "final", message });
    }
    this.hasStarted = true;
    if (this.#prompt) this.beganAt = Date.now();
    // The start of a resumed run may go unheard.
    if (!this.runId.startsWith("resumed-") || this.host.dice.chance(0.5)) this.#agent("lifecycle", { phase: "start" });
    if (this.#storesPrompt === "after start") yield* this.#storePromptWithin(100);
    while (this.remaining.length > 0) {
      yield this.#delay();
      const [message] = this.remaining;
      yield* this.#say(message);
      this.#doPostponed();
      this.remaining.shift();
      if (message.tools) yield* this.#call(message.tools);
      if (message.tools || finish === "stop") this.#takeSteers();
    }
    yield this.host.dice.between(0, 30);
    yield* this.#finish();
  }

  *#storePromptWithin(longestMs: number): Steps {
    yield this.host.dice.between(0, longestMs);
    this.#storePrompt();
  }

  #takeSteers(): void {
    const steers = this.host.takeSteers(this);
    this.work.said.push(...steers.map(({ id }) => ({ steerId: id, isStored: true })));
    if (steers.length === 0 || this.remaining.length > 0) return;
    this.remaining.push(...steers.at(-1).script.messages);
    this.work.ending = undefined;
  }

  *#say({ thought, text, tools }: Message): Steps {
    const { isNew } = this.host;
    const { finish } = this.script;
    const lines: Line[] = [];
    const begin = (list: Line[], text: string) => {
      lines.push({ text, isStored: false });
      list.push(lines.at(-1));
      return lines.at(-1);
    };
    if (thought) {
      begin(this.work.thought, thought.shown);
      for (const text of isNew ? thought.streamed : []) {
        this.#agent("thinking", { text });
        yield this.#delay();
      }
    }
    if (text) {
      const line = this.#unstored = begin(this.work.said, "");
      // A chat's stream may never get the last words before a tool call.
      const isCut = this.work.source === "chat" && tools && !text.rewritten && this.host.dice.chance(0.4);
      if (!(isNew && thought)) yield* this.#stream(text, text.streamed.slice(0, isCut ? -1 : undefined), line, !tools);
      else if (!tools) yield* this.#stream(text, text.streamed.slice(-1), line, true);
      line.text = this.#spelled(text.shown);
      const progressText = text.shown.trim().replace(/\s+/g, " ");
      if (isNew && tools) this.#agent("item", { kind: "preamble", phase: "end", progressText });
    }
    const isSilent = !tools && finish === "silence";
    const row = {
      role: "assistant",
      content: [
        ...thought ? [{ type: "thinking", thinking: thought.stored }] : [],
        ...text || isSilent ? content(text?.stored ?? "NO_REPLY") : [],
        ...(tools ?? []).map((tool) => ({
          type: "toolCall",
          id: tool.id,
          name: tool.name,
          arguments: argumentsOf(tool),
        })),
      ],
      stopReason: tools ? "toolUse" : isSilent ? "stop" : finish,
      ...!tools && finish === "error" && { errorMessage: "500 The model is down." },
    };
    // The model is asked twice before its silence is believed.
    for (let copies = isSilent && isNew ? 2 : 1; copies > 0; copies--) this.#store(row);
    for (const line of lines) line.isStored = true;
    this.#unstored = undefined;
    if (!tools) this.work.ending = finish === "length" ? "max_tokens" : finish === "error" ? "turn_failed" : "end_turn";
  }

  *#stream({ shown, rewritten, resumed = [], pauseMs }: Text, states: string[], line: Line, isLast: boolean): Steps {
    const { isNew, dice } = this.host;
    const at = this.#streamed.length;
    for (const text of states.map((state) => this.#spelled(state))) {
      line.text = text.slice(0, this.#spelled(shown).length);
      this.#streamed[at] = isNew ? line.text : text;
      const sends = [
        () => this.#agent("assistant", { text }),
        () => this.#chat({ state: "delta", message: { role: "assistant", content: content(this.#joined) } }),
      ];
      // The two streams are throttled apart.
      for (const send of !isNew && dice.chance(0.3) ? sends.reverse() : sends) send();
      yield pauseMs ?? this.#delay();
    }
    if (!rewritten || (isNew && !isLast)) return;
    this.#agent("assistant", { text: this.#streamed[at] = rewritten, replace: true });
    for (const text of resumed) this.#agent("assistant", { text: this.#streamed[at] = text });
  }

  *#call(tools: Tool[]): Steps {
    const lines = tools.map(({ id }): Line => ({ toolId: id, isStored: true }));
    this.work.said.push(...lines);
    yield this.host.dice.between(0, 30);
    for (const tool of tools) this.#tool(tool, { phase: "start", args: argumentsOf(tool) });
    // Results are sent as they come, and stored together in the order of the calls.
    for (const [index, tool] of [...tools.entries()].reverse()) {
      yield this.#delay();
      if (tool.needsApproval) this.host.requestApproval(this, tool);
      const isDenied = tool.needsApproval && (yield Infinity) === "deny";
      if (tool.name === "exec" && !isDenied) {
        this.#tool(tool, { phase: "update", partialResult: { content: content("one\n") } });
        yield this.#delay();
      }
      const { isError, ...result } = isProjectTool(tool.name)
        ? yield* this.#callProject(tool, lines[index])
        : this.#resultOf(tool, isDenied, lines[index]);
      this.#tool(tool, { phase: "result", isError, result });
      const row = { role: "toolResult", toolCallId: tool.id, toolName: tool.name, isError, ...result };
      this.#results.unshift({ line: lines[index], row });
    }
    // A client that comes back in between has neither a result's event nor its row.
    if (this.host.dice.chance(0.5)) yield this.host.dice.between(0, 400);
    this.#storeResults();
  }

  *#callProject(tool: Tool, line: Line) {
    line.lent = { tool };
    this.host.callProject(this, tool);
    const answer = line.lent.answer = yield Infinity;
    if (!isInDoubt(answer)) line.outcome = answer.result ? { ok: true, output: tool.output } : { ok: false };
    return answer.result ? { isError: false, ...answer.result } : { isError: true, content: content(answer.error) };
  }

  #storeResults(): void {
    for (const { line, row } of this.#results.splice(0)) {
      this.#store(row);
      line.hasStoredResult = true;
    }
  }

  #resultOf(tool: Tool, isDenied: boolean, line: Line) {
    const { name, output, fails = false } = tool;
    if (name === "sessions_spawn") {
      const details = { status: "accepted", ...this.host.spawn(this, tool, line) };
      return { isError: false, content: content("accepted"), details };
    }
    line.outcome = fails || isDenied ? { ok: false } : { ok: true, output };
    this.#hasFailedCommand ||= name === "exec" && !line.outcome.ok;
    if (isDenied) return { isError: true, content: content("Exec denied (user-denied)") };
    if (name === "read") return { isError: fails, content: content(output) };
    const text = fails ? `${output}\n\n(Command exited with code 3)` : output;
    const details = { status: "completed", exitCode: fails ? 3 : 0 };
    return { isError: fails && !this.host.isNew, content: content(text), details };
  }

  *#finish(): Steps {
    const { isNew, dice } = this.host;
    const { finish } = this.script;
    const stopReason = finish === "silence" ? "stop" : finish;
    const isError = finish === "error" || finish === (isNew ? "silence" : "length");
    const silent = isNew && finish === "silence" && { terminalReply: { disposition: "silent" } };
    const error = { state: "error", errorMessage: NO_RESPONSE, ...!isNew && { message: { content: content("⚠️") } } };
    this.#agent("lifecycle", { phase: isError ? "error" : "end", stopReason, ...silent });
    if (silent) this.#end(this.work.ending, { state: "aborted", stopReason });
    else this.#end(this.work.ending, isError ? error : { state: "final", stopReason, ...this.#closing });
    if (isNew ? !silent : !isError && !this.#hasFailedCommand) return;
    yield dice.between(0, 15_000);
    this.#chat(error);
  }

  #end(ending: Work["ending"], payload: object): void {
    this.work.ending = ending;
    this.#chat(payload);
    this.host.ended(this);
  }

  #spelled(text: string): string {
    return this.host.isNew ? text : text.trimStart();
  }

  get #joined(): string {
    return this.#streamed.join(this.host.isNew ? "\n\n" : "").trimStart();
  }

  get #closing(): object {
    return this.#joined && !this.work.isQuiet ? { message: { role: "assistant", content: content(this.#joined) } } : {};
  }

  #delay(): number {
    const { dice } = this.host;
    return dice.chance(this.work.isSlow ? 0.4 : 0.03) ? dice.between(5_000, 20_000) : dice.between(1, 200);
  }

  #tool({ id, name }: Tool, data: object): void {
    this.#agent("tool", { name, toolCallId: id, ...data });
  }

  #agent(stream: string, data: object): void {
    const { source } = this.work;
    if (source === "heartbeat" ? stream !== "lifecycle" : source === "chat" && stream === "assistant") return;
    this.host.emit(this, "agent", { stream, data });
  }

  #chat(payload): void {
    if (this.work.source === "heartbeat" && payload.state === "delta") return;
    this.host.emit(this, "chat", payload);
  }

  #store(row: object): void {
    this.host.store(this, row);
  }
}
