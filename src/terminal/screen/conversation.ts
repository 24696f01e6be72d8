/** Owns the thread that is on the screen: it opens one, follows it, and decides how each message of the user's goes. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { AgentClient, Follower, Form } from "../../client/agent_client.ts";
import { fitted } from "../../client/attachments.ts";
import { isHarmlessRead, notesOf, optionFor } from "../../client/permissions.ts";
import { recentTurns } from "../../client/recent_turns.ts";
import {
  activityIn,
  factsAfter,
  factsOf,
  type Opened,
  type SessionFacts,
  type Setting,
} from "../../client/session_facts.ts";
import { messageOf } from "../../common/errors.ts";
import { Questions } from "./questions.ts";
import { dim, red } from "./theme.ts";
import { Transcript } from "./transcript.ts";

const RECENT_TURNS = 10;
/** Commands that are about the running turn. Any other would cancel it, and so waits for its end. */
const INTERJECTIONS = ["btw", "side", "steer", "stop"];

export interface Message {
  /** As the editor held it. */
  draft: string;
  prompt: acp.ContentBlock[];
}

export interface ConversationListener {
  onChange(): void;
  /** A prompt of the reopened thread. */
  onEarlierPrompt(text: string): void;
  /** A message that will not be sent after all. */
  onReturned(message: Message): void;
}

export class Conversation implements Follower {
  readonly transcript: Transcript;
  readonly questions: Questions;
  /** Messages that wait for the thread to open, or for its turn to end. */
  readonly waiting: Message[] = [];
  #thread: { id: string; folder: string; facts: SessionFacts } | undefined;
  /** While a thread opens, its id may not be known, and nor is the length of its replay. */
  #early: acp.SessionNotification[] | undefined;
  /** Our unanswered prompts. `over` aborts when they are cancelled, or have all ended. */
  #own: { prompts: number; over: AbortController } | undefined;

  constructor(
    private readonly client: AgentClient,
    terminal: { columns: number; rows: number },
    private readonly listener: ConversationListener,
  ) {
    const layout = () => ({ width: terminal.columns, height: terminal.rows, folder: this.#thread?.folder ?? "/" });
    this.transcript = new Transcript(layout);
    this.questions = new Questions(this.transcript, layout, listener.onChange);
  }

  get thread(): Readonly<{ id: string; folder: string; facts: SessionFacts }> | undefined {
    return this.#thread;
  }

  get activity(): "opening" | "working" | "stopping" | "elsewhere" | undefined {
    if (this.#early || !this.#thread) return "opening";
    if (this.#own) return this.#own.over.signal.aborted ? "stopping" : "working";
    return this.#thread.facts.otherTurns.length > 0 ? "elsewhere" : undefined;
  }

  /** If `opening` fails, the thread that was open stays so. */
  async open(folder: string, opening: () => Promise<Opened>): Promise<void> {
    const [before, early] = [this.#thread, this.#early = new Array<acp.SessionNotification>()];
    this.listener.onChange();
    try {
      const opened = await opening();
      if (before && before.id !== opened.sessionId) this.client.closeSession(before.id).catch(() => {});
      this.transcript.endTurn();
      this.#thread = { id: opened.sessionId, folder, facts: factsOf(opened, this.client.agentName) };
      this.transcript.note(`Session ${opened.sessionId} in ${folder}`, dim);
    } finally {
      this.#early = undefined;
      this.#replay(early.flatMap(({ sessionId, update }) => sessionId === this.#thread?.id ? update : []));
      this.#next();
    }
  }

  send(message: Message): void {
    const { activity } = this;
    const command = this.#commandIn(message);
    const steers = this.client.steers && (activity === "working" || activity === "elsewhere");
    if (steers && !command) this.#steer(message);
    else if (steers && INTERJECTIONS.includes(command!)) this.#prompt(message);
    else this.waiting.push(message);
    this.#next();
  }

  cancel(): void {
    if (!this.#thread) return;
    this.#own?.over.abort();
    this.client.cancel(this.#thread.id);
    for (const message of this.waiting.splice(0).reverse()) this.listener.onReturned(message);
  }

  async set({ id }: Setting, value: string): Promise<void> {
    const sessionId = this.#thread!.id;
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
    if (notification.sessionId !== this.#thread?.id) return;
    this.#show(notification.update);
    this.listener.onChange();
  }

  choose(
    { sessionId, toolCall, options }: acp.RequestPermissionRequest,
    signal: AbortSignal,
  ): Promise<string | undefined> {
    const request = { call: this.transcript.callOf(toolCall), options };
    const isOwn = this.activity === "working" && sessionId === this.#thread?.id;
    if (isOwn && isHarmlessRead(request.call, this.#thread!.folder)) return Promise.resolve(optionFor(request, true));
    return this.questions.choose(request, notesOf(request.call, toolCall), this.#wanted(signal));
  }

  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    return this.questions.fill(form, this.#wanted(signal));
  }

  /** A question ends with our turn, unless it may be another turn's. */
  #wanted(signal: AbortSignal): AbortSignal {
    const isOwn = this.#own && this.#thread?.facts.otherTurns.length === 0;
    return isOwn ? AbortSignal.any([signal, this.#own!.over.signal]) : signal;
  }

  #replay(updates: acp.SessionUpdate[]): void {
    const thread = this.#thread;
    if (!thread) return;
    const { recent, leftOut } = recentTurns(updates, RECENT_TURNS);
    if (leftOut > 0) this.transcript.note(`… ${leftOut} earlier ${leftOut === 1 ? "turn" : "turns"}`, dim);
    thread.facts = updates.slice(0, updates.length - recent.length).reduce(factsAfter, thread.facts);
    for (const update of recent) {
      this.#show(update);
      if (update.sessionUpdate === "user_message_chunk" && update.content.type === "text") {
        this.listener.onEarlierPrompt(update.content.text);
      }
    }
  }

  #show(update: acp.SessionUpdate): void {
    this.#thread!.facts = factsAfter(this.#thread!.facts, update);
    this.transcript.update(update);
    if (activityIn(update).running === false && !this.activity) this.transcript.endTurn();
  }

  #commandIn({ prompt: [first] }: Message): string | undefined {
    const name = first?.type === "text" ? /^\/([\w-]+)(?=[\s:]|$)/.exec(first.text)?.[1] : undefined;
    return name?.toLowerCase();
  }

  #fitted(prompt: acp.ContentBlock[]): acp.ContentBlock[] {
    return prompt.map((block) => fitted(block, this.client.promptCapabilities));
  }

  #next(): void {
    const message = this.activity === undefined || this.activity === "elsewhere" ? this.waiting.shift() : undefined;
    if (message) this.#prompt(message);
    this.listener.onChange();
  }

  async #prompt({ prompt }: Message): Promise<void> {
    this.transcript.prompt(prompt, { steers: this.activity !== undefined });
    const own = this.#own ??= { prompts: 0, over: new AbortController() };
    own.prompts++;
    const ending = await this.client.send(this.#thread!.id, this.#fitted(prompt)).catch((error) => ({ error }));
    if (--own.prompts === 0) {
      own.over.abort();
      this.#own = undefined;
    }
    if (!this.activity) this.transcript.endTurn();
    if (typeof ending === "object") this.transcript.note(messageOf(ending.error), red);
    else if (ending === "cancelled") this.transcript.note("Cancelled.");
    else if (ending !== "end_turn") this.transcript.note(`The turn stopped early: ${ending}.`);
    this.#next();
  }

  async #steer(message: Message): Promise<void> {
    try {
      if (await this.client.steer(this.#thread!.id, this.#fitted(message.prompt))) {
        this.transcript.prompt(message.prompt, { steers: true });
      } else this.waiting.push(message);
    } catch (error) {
      this.transcript.note(messageOf(error), red);
      this.listener.onReturned(message);
    }
    this.#next();
  }
}
