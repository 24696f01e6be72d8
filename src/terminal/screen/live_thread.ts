/** The thread that is on the screen: it follows every turn, whoever began it, and decides how each message of the user's goes. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { AgentClient, Follower, Form } from "../../client/agent_client.ts";
import { notesOf } from "../../client/permissions.ts";
import { activityIn, factsAfter, factsOf, type SessionFacts, type Setting } from "../../client/session_facts.ts";
import type { ThreadChoice } from "../../client/threads.ts";
import { messageOf } from "../../common/errors.ts";
import { type Beginning, commandIn, Controller } from "../controller.ts";
import { remarkOn } from "../wording.ts";
import { asDraft, type Composer, textOfDraft } from "./composer.ts";
import { Dialogs } from "./dialog.ts";
import type { StdioTerminal } from "./stdio_terminal.ts";
import { dim, paint, red } from "./theme.ts";
import { ThreadLines } from "./thread_lines.ts";

const RECENT_TURNS = 10;
/** By the end of a longer turn, the user may have turned to something else. */
const LONG_TURN_MS = 10_000;
/** Commands that are about the running turn. Any other would cancel it, and so waits for its end. */
const INTERJECTIONS = ["btw", "side", "steer", "stop"];

interface Submission {
  /** As the editor held it. */
  draft: string;
  prompt: acp.ContentBlock[];
  /** What of it had waited for the next prompt, and so is not named in the draft. */
  taken: acp.ContentBlock[];
}

export class LiveThread implements Follower {
  readonly controller: Controller;
  readonly lines: ThreadLines;
  readonly dialogs: Dialogs;
  /** Messages that wait for the thread to open, or for its turn to end. */
  readonly waiting: Submission[] = [];
  #facts: SessionFacts | undefined;
  /** While a thread opens, its id may not be known, and nor is the length of its replay. */
  #early: acp.SessionNotification[] | undefined;

  constructor(
    private readonly client: AgentClient,
    beginning: Beginning,
    private readonly screen: { terminal: Pick<StdioTerminal, "columns" | "rows" | "ring">; requestRender(): void },
    /** It gets a reopened thread's prompts, and takes back what is not sent after all. */
    private readonly composer: Composer,
  ) {
    const { terminal } = screen;
    this.lines = new ThreadLines(() => (
      { width: terminal.columns, height: terminal.rows, folder: this.controller.thread?.folder ?? "/" }
    ));
    this.dialogs = new Dialogs(this.lines, { requestRender: () => screen.requestRender(), ring: terminal.ring });
    this.controller = new Controller(client, beginning, this.dialogs);
  }

  /** Undefined until a thread is open, as `facts` is. */
  get id(): string | undefined {
    return this.#facts && this.controller.thread?.id;
  }

  get facts(): SessionFacts | undefined {
    return this.#facts;
  }

  get activity(): "opening" | "working" | "stopping" | "elsewhere" | undefined {
    if (this.#early || !this.#facts) return "opening";
    return this.controller.activity ?? (this.#facts.otherTurns.length > 0 ? "elsewhere" : undefined);
  }

  /** If that fails, the thread that was open stays so. */
  async open(choice: ThreadChoice, model?: string): Promise<void> {
    const early = this.#early = new Array<acp.SessionNotification>();
    this.screen.requestRender();
    try {
      const opened = await this.controller.open({ ...choice, replay: true }, model);
      this.lines.endThread();
      this.#facts = factsOf(opened, this.client.agentName);
      this.lines.note(`Session ${opened.sessionId} in ${choice.cwd}`, dim);
    } finally {
      this.#early = undefined;
      this.#replay(early.flatMap(({ sessionId, update }) => sessionId === this.id ? update : []));
      this.#next();
    }
  }

  /** Resolves once a steer has been taken. */
  async send(submission: Submission, { queues = false } = {}): Promise<void> {
    const { activity } = this;
    const command = commandIn(textOfDraft(submission.draft));
    const steers = !queues && this.client.steers && (activity === "working" || activity === "elsewhere");
    if (steers && !command) await this.#steer(submission);
    else if (steers && INTERJECTIONS.includes(command!)) this.#prompt(submission);
    else this.waiting.push(submission);
    this.#next();
  }

  cancel(): void {
    if (this.id === undefined) return;
    this.controller.cancel();
    this.client.cancel(this.id);
    for (const submission of this.waiting.splice(0).reverse()) this.#giveBack(submission);
  }

  async set({ id }: Setting, value: string): Promise<void> {
    const sessionId = this.id!;
    const update: acp.SessionUpdate = id === undefined
      ? await this.client.setMode(sessionId, value).then(() => ({
        sessionUpdate: "current_mode_update",
        currentModeId: value,
      }))
      : { sessionUpdate: "config_option_update", configOptions: await this.client.setOption(sessionId, id, value) };
    this.update({ sessionId, update });
  }

  update(notification: acp.SessionNotification): void {
    if (this.#early) return void this.#early.push(notification);
    if (notification.sessionId !== this.id) return;
    this.#show(notification.update);
    this.screen.requestRender();
  }

  choose(
    { sessionId, toolCall, options }: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const call = this.lines.callOf(toolCall);
    const isInThread = !this.#early && sessionId === this.id;
    return this.controller.choose({ call, options, notes: notesOf(call, toolCall) }, this.#wanted(signal), isInThread);
  }

  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    return this.controller.fill(form, this.#wanted(signal));
  }

  /** A question ends with our turn, unless it may be another turn's. */
  #wanted(signal: AbortSignal): AbortSignal {
    const { over } = this.controller;
    return over && this.#facts?.otherTurns.length === 0 ? AbortSignal.any([signal, over]) : signal;
  }

  #replay(updates: acp.SessionUpdate[]): void {
    if (!this.#facts) return;
    const { recent, leftOut } = recentTurns(updates);
    if (leftOut > 0) this.lines.note(`… ${leftOut} earlier ${leftOut === 1 ? "turn" : "turns"}`, dim);
    this.#facts = updates.slice(0, updates.length - recent.length).reduce(factsAfter, this.#facts);
    for (const update of recent) {
      this.#show(update);
      if (update.sessionUpdate === "user_message_chunk" && update.content.type === "text") {
        this.composer.addToHistory(asDraft(update.content.text));
      }
    }
  }

  #show(update: acp.SessionUpdate): void {
    this.#facts = factsAfter(this.#facts!, update);
    this.lines.update(update);
    if (activityIn(update).running === false && !this.activity) this.lines.endTurn();
  }

  #next(): void {
    const submission = this.activity === undefined || this.activity === "elsewhere" ? this.waiting.shift() : undefined;
    if (submission) this.#prompt(submission);
    this.screen.requestRender();
  }

  async #prompt({ prompt }: Submission): Promise<void> {
    this.lines.prompt(prompt, { steers: this.activity !== undefined });
    const beganAt = performance.now();
    const ending = await this.controller.prompt(prompt);
    const remark = remarkOn(ending);
    const isLast = this.waiting.length === 0 && ending.type !== "turn_cancelled";
    if (isLast && performance.now() - beganAt >= LONG_TURN_MS) this.screen.terminal.ring();
    if (!this.activity) this.lines.endTurn();
    if (remark) this.lines.note(remark[0], paint(remark[1]));
    this.#next();
  }

  async #steer(submission: Submission): Promise<void> {
    try {
      if (await this.controller.steer(submission.prompt)) this.lines.prompt(submission.prompt, { steers: true });
      else this.waiting.push(submission);
    } catch (error) {
      this.lines.note(messageOf(error), red);
      this.#giveBack(submission);
    }
  }

  #giveBack({ draft, taken }: Submission): void {
    this.composer.restore(draft);
    this.controller.beginning.attachments.unshift(...taken);
  }
}

/** Cuts a replay before its last few prompts. */
function recentTurns(replay: acp.SessionUpdate[]): { recent: acp.SessionUpdate[]; leftOut: number } {
  const starts = replay.flatMap((update, index) => {
    const before = replay[index - 1];
    if (update.sessionUpdate !== "user_message_chunk") return [];
    return before?.sessionUpdate === "user_message_chunk" && before.messageId === update.messageId ? [] : index;
  });
  const leftOut = Math.max(0, starts.length - RECENT_TURNS);
  return { recent: leftOut > 0 ? replay.slice(starts[leftOut]) : replay, leftOut };
}
