/** One thread of an editor, on a session of the server. It turns the editor's requests into the server's commands. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import type { Editor } from "../../acp/editor.ts";
import { typedText } from "../../acp/messages.ts";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import { Sequence } from "../../common/waiting.ts";
import type { Ending } from "../../turn/events.ts";
import type { Reply } from "../plane/pending_permissions.ts";
import type { AgentSession, StoredRequest } from "../plane/records.ts";
import { queuedText } from "../plane/wording.ts";
import { SETTING_KINDS, type Settings } from "../runtime/runtime.ts";
import type { SessionTarget } from "./requests.ts";
import { RunFeed } from "./run_feed.ts";
import type { ServerLink } from "./server_link.ts";

const SERVER_GONE = new Failure("unreachable", "The server has stopped.", 'Start it with "claw-acp agents serve".');
const LEFT_OPEN = "The request is still open. Answer it in the chat, or reopen this thread to be asked again.";

export class AttachedThread {
  readonly #feed: RunFeed;
  /** A cancel must not overtake the prompt that it is for. */
  readonly #commands = new Sequence();
  readonly #held = new DisposableStack();
  #target: SessionTarget;
  #attending: { sessionId: string; lock: Disposable } | undefined;
  #prompts = 0;
  /** A run of the editor's own may be in the store before its id is known here, and would be taken for another's. */
  #isSubmitting = false;
  #isCancelled = false;
  #isServed = true;
  #shown = { title: "", options: "[]" };

  constructor(private readonly server: ServerLink, private readonly editor: Editor, target: SessionTarget) {
    this.#target = target;
    this.#feed = new RunFeed(server.history, editor, (question, answer) => this.#answer(question, answer));
  }

  get configOptions(): acp.SessionConfigOption[] {
    const { sessionId, spawn } = this.#target;
    return spawn ? [] : configOptionsOf(this.server.history.store.settingsOf(sessionId));
  }

  catchUp(pace: "replay" | "skip"): void {
    this.#feed.showNew(this.#target.sessionId, pace);
    this.#attend();
  }

  /** Called once the editor knows of the session. */
  follow(): void {
    if (this.#held.disposed) return;
    this.#held.use(this.server.watch((isServed) => this.#onChange(isServed)));
  }

  async prompt(blocks: acp.ContentBlock[], signal: AbortSignal): Promise<acp.PromptResponse> {
    // The signal also aborts when the editor hangs up, which stops nothing.
    const onAbort = () => signal.reason instanceof acp.RequestError && this.cancel();
    signal.addEventListener("abort", onAbort);
    this.#refresh();
    using _prompting = this.#feed.live?.prompt();
    this.#prompts++;
    this.#isCancelled = false;
    try {
      const { ending } = await this.#commands.run(() => this.#submit(blocks));
      return this.#responseTo(await ending);
    } finally {
      signal.removeEventListener("abort", onAbort);
      this.#prompts--;
      this.#attend();
    }
  }

  /** Stops the running and the queued tasks, whoever gave them. */
  cancel(): void {
    this.#isCancelled = true;
    this.#commands.run(async () => {
      const { sessionId, spawn } = this.#target;
      if (!spawn) await this.server.ask("cancel", { sessionId });
    }).catch((error) => this.editor.notice(`Nothing was cancelled. ${messageOf(error)}`, "warning"));
  }

  async setOption(id: string, value: unknown): Promise<acp.SetSessionConfigOptionResponse> {
    const { sessionId } = this.#target;
    const { warning } = await this.server.ask("choose", { sessionId, id, value: String(value) });
    if (warning) this.editor.notice(warning, "warning");
    return { configOptions: this.configOptions };
  }

  detach(): void {
    this.#held.dispose();
    this.#attend();
    this.#feed.close();
  }

  async #submit(prompt: acp.ContentBlock[]): Promise<{ ending: Promise<Ending> }> {
    this.#isSubmitting = true;
    try {
      const { sessionId, notes } = await this.server.ask("ensure", this.#target);
      this.#target = { sessionId };
      for (const note of notes) this.editor.notice(note, "warning");
      this.#attend();
      const typed = typedText(prompt, this.editor.profile);
      const { runId, ahead } = await this.server.ask("prompt", { sessionId, prompt, typed });
      if (ahead > 0) this.editor.notice(queuedText(ahead));
      return {
        ending: this.#held.disposed ? Promise.resolve({ type: "turn_cancelled" }) : this.#feed.endingOf(runId),
      };
    } finally {
      this.#isSubmitting = false;
      this.#refresh();
    }
  }

  #responseTo(ending: Ending): acp.PromptResponse {
    if (ending.type === "turn_failed") throw new Failure("failed", sentence(ending.message));
    if (ending.type === "turn_completed") return { stopReason: ending.reason };
    if (!this.#isCancelled && !this.#held.disposed) this.editor.notice("This task was cancelled elsewhere.", "warning");
    return { stopReason: "cancelled" };
  }

  #answer({ id: questionId }: StoredRequest, answer: Reply | undefined): void {
    // A cancel closes the request by itself.
    if (answer === "deny" && this.#isCancelled && this.#prompts > 0) return;
    if (!answer) return void (this.#isCancelled || this.editor.notice(LEFT_OPEN, "warning"));
    this.server.ask("decide", { sessionId: this.#target.sessionId, questionId, answer }).then(
      ({ wasOpen }) => wasOpen || this.editor.notice("That request was no longer open.", "warning"),
      (error) => this.editor.notice(`The answer was not taken. ${messageOf(error)}`, "warning"),
    );
  }

  #onChange(isServed: boolean): void {
    const wasServed = this.#isServed;
    this.#isServed = isServed;
    this.#refresh();
    if (isServed === wasServed) return;
    this.editor.activity({ connected: isServed });
    if (isServed) return;
    if (this.#prompts === 0) this.#feed.live?.tell(SERVER_GONE.message);
    this.#feed.giveUp(SERVER_GONE);
  }

  #refresh(): void {
    if (this.#isSubmitting || this.#held.disposed) return;
    // The session may have been closed, and resumed from elsewhere.
    const latest = this.server.history.latest(this.#target.sessionId);
    if (!latest) return;
    this.#target = { sessionId: latest.id };
    this.#attend();
    this.#feed.showNew(latest.id, "live");
    this.#showState(latest);
  }

  #showState(session: AgentSession): void {
    const { configOptions } = this;
    const [title, options] = [this.server.history.titleOf(session), JSON.stringify(configOptions)];
    if (title !== this.#shown.title) this.editor.update({ sessionUpdate: "session_info_update", title });
    if (options !== this.#shown.options) this.editor.update({ sessionUpdate: "config_option_update", configOptions });
    this.#shown = { title, options };
  }

  /** The server asks an editor only while it would answer, and some answer only during a prompt of their own. */
  #attend(): void {
    const { sessionId, spawn } = this.#target;
    const answers = this.#prompts > 0 || !["never", "next_prompt"].includes(this.editor.profile.foreignTurns);
    const wanted = answers && !spawn && !this.#held.disposed ? sessionId : undefined;
    if (wanted === this.#attending?.sessionId) return;
    this.#attending?.lock[Symbol.dispose]();
    this.#attending = wanted === undefined ? undefined : { sessionId, lock: this.server.attend(sessionId) };
  }
}

const SETTING_NAMES = { model: "Model", mode: "Mode" };

/** The editor's pickers for a session's model and mode. */
function configOptionsOf(settings: Settings): acp.SessionConfigOption[] {
  return SETTING_KINDS.flatMap((kind) => {
    const setting = settings[kind];
    if (!setting?.choices?.length) return [];
    const options = setting.choices.map(({ value, name }) => ({ value, name }));
    return {
      type: "select",
      id: kind,
      category: kind,
      name: SETTING_NAMES[kind],
      currentValue: setting.current,
      options,
    };
  });
}
