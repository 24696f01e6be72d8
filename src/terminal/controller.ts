/**
 * The rules of a conversation in the terminal, whichever view shows it: how it begins, what a prompt carries, when a
 * turn is ours, and which of the agent's requests reach the user.
 * @module
 */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { type AgentClient, endingOf, type Form, type TurnHandlers } from "../client/agent_client.ts";
import { fitted } from "../client/attachments.ts";
import { isHarmlessRead, optionFor, type PermissionRequest } from "../client/permissions.ts";
import { openThread } from "../client/threads.ts";
import { messageOf } from "../common/errors.ts";
import { Sequence } from "../common/waiting.ts";
import type { Ending } from "../turn/events.ts";

/** What the command line says of a conversation's start. */
export interface Beginning {
  cwd: string;
  model: string | undefined;
  prompt: string | undefined;
  /** The first prompt takes them out, also if it is typed. */
  attachments: acp.ContentBlock[];
}

/**
 * It is given one request at a time. With `onEvent` it draws each of our turns by itself. Without, it draws the whole
 * thread as the client's follower, which then also hears the requests, and tells the agent of a cancel.
 */
export type View = Required<Pick<TurnHandlers, "choose" | "fill">> & Partial<Pick<TurnHandlers, "onEvent">>;

export class Controller {
  readonly #requests = new Sequence();
  #thread: { id: string; folder: string } | undefined;
  /** Our unanswered prompts. */
  #own: { prompts: number; over: AbortController } | undefined;

  constructor(readonly client: AgentClient, readonly beginning: Beginning, private readonly view: View) {}

  get thread(): Readonly<{ id: string; folder: string }> | undefined {
    return this.#thread;
  }

  get activity(): "working" | "stopping" | undefined {
    return this.#own && (this.#own.over.signal.aborted ? "stopping" : "working");
  }

  /** Aborts when our unanswered prompts are cancelled, or have all ended. */
  get over(): AbortSignal | undefined {
    return this.#own?.over.signal;
  }

  /** Opens the thread that the command line names, for `enter`. */
  async begin({ replay }: { replay: boolean }): Promise<acp.NewSessionResponse> {
    const { cwd, model } = this.beginning;
    await this.client.initialize();
    return await openThread(this.client, { cwd, model, replay });
  }

  /** Goes on in a thread that has been opened, and closes the one before it. */
  enter(id: string, folder: string): void {
    if (this.#thread && this.#thread.id !== id) this.client.closeSession(this.#thread.id).catch(() => {});
    this.#thread = { id, folder };
  }

  /** The first one takes the command line's attachments. */
  promptOf(text: string, files: acp.ContentBlock[] = []): acp.ContentBlock[] {
    return [{ type: "text", text }, ...this.beginning.attachments.splice(0), ...files];
  }

  async prompt(prompt: acp.ContentBlock[]): Promise<Ending> {
    const own = this.#own ??= { prompts: 0, over: new AbortController() };
    own.prompts++;
    try {
      return await this.#send(this.#thread!.id, this.#fitted(prompt), own.over.signal);
    } catch (error) {
      return { type: "turn_failed", message: messageOf(error) };
    } finally {
      if (--own.prompts === 0) {
        own.over.abort();
        this.#own = undefined;
      }
    }
  }

  /** False if no turn was running, so that nothing was sent. */
  steer(prompt: acp.ContentBlock[]): Promise<boolean> {
    return this.client.steer(this.#thread!.id, this.#fitted(prompt));
  }

  cancel(): void {
    this.#own?.over.abort();
  }

  /** A harmless read is approved unasked, but only for a turn of ours. */
  choose(request: PermissionRequest, signal: AbortSignal, isInThread = true): Promise<string | undefined> {
    const isOwn = isInThread && this.activity === "working";
    if (isOwn && isHarmlessRead(request.call, this.#thread!.folder)) return Promise.resolve(optionFor(request, true));
    return this.#requests.run(() => signal.aborted ? undefined : this.view.choose(request, signal));
  }

  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    return this.#requests.run(() => signal.aborted ? { action: "cancel" } : this.view.fill(form, signal));
  }

  async #send(id: string, prompt: acp.ContentBlock[], cancel: AbortSignal): Promise<Ending> {
    if (!this.view.onEvent) return endingOf(await this.client.send(id, prompt), cancel);
    return await this.client.prompt(id, prompt, {
      onEvent: (event) => this.view.onEvent!(event),
      choose: (request, signal) => this.choose(request, signal),
      fill: (form, signal) => this.fill(form, signal),
    }, cancel);
  }

  #fitted(prompt: acp.ContentBlock[]): acp.ContentBlock[] {
    return prompt.map((block) => fitted(block, this.client.promptCapabilities));
  }
}
