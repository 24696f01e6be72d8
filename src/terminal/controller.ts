/**
 * The rules of a conversation in the terminal, whichever view shows it: how it begins, what a prompt carries, when a
 * turn is ours, and which of the agent's requests reach the user.
 * @module
 */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { type AgentClient, endingOf, type Form, type TurnHandlers } from "../client/agent_client.ts";
import { fitted } from "../client/attachments.ts";
import { isHarmlessRead, optionFor, type PermissionRequest } from "../client/permissions.ts";
import { openThread, setModel, type ThreadChoice } from "../client/threads.ts";
import { messageOf } from "../common/errors.ts";
import { Sequence } from "../common/waiting.ts";
import type { Ending, TurnEvent } from "../turn/events.ts";

/** What the command line says of a conversation's start. */
export interface Beginning {
  cwd: string;
  model: string | undefined;
  prompt: string | undefined;
  /** The next prompt takes them out, unless it is a command. */
  attachments: acp.ContentBlock[];
}

/** It is given one request at a time. */
export interface View extends Required<Pick<TurnHandlers, "choose" | "fill">> {
  /**
   * Draws each of our turns by itself. A view without it draws the whole thread as the client's follower, which then
   * also gets the requests, and tells the agent of a cancel.
   */
  onEvent?(event: TurnEvent): void;
  /** Called as soon as a thread exists, before anything that could still fail. */
  onThread?(thread: acp.NewSessionResponse): void;
  /** It answers by a rule of its own, so a harmless read is put to it too. */
  readonly hasPolicy?: boolean;
}

/** The name of the slash command with which a message begins. A path is none. */
export const commandIn = (text: string): string | undefined => /^\/([\w-]+)(?=[\s:]|$)/.exec(text)?.[1]?.toLowerCase();

export class Controller implements TurnHandlers {
  readonly #requests = new Sequence();
  #thread: { id: string; folder: string } | undefined;
  /** Those of the waiting attachments that no other thread is to get. */
  readonly #ofThread = new WeakSet<acp.ContentBlock>();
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

  /** Goes on in another thread, and closes the one before it. The client has to be initialized. */
  async open(choice: ThreadChoice, model?: string): Promise<acp.NewSessionResponse> {
    const { client } = this;
    const thread = await openThread(client, choice);
    if (this.#thread && this.#thread.id !== thread.sessionId) {
      client.closeSession(this.#thread.id).catch(() => {});
      const { attachments } = this.beginning;
      attachments.push(...attachments.splice(0).filter((block) => !this.#ofThread.has(block)));
    }
    this.#thread = { id: thread.sessionId, folder: choice.cwd };
    this.view.onThread?.(thread);
    return model ? { ...thread, configOptions: await setModel(client, thread, model) } : thread;
  }

  /** To the next prompt of that thread, unless the user leaves it first. */
  attach(threadId: string | undefined, block: acp.ContentBlock): void {
    if (threadId && threadId !== this.#thread?.id) return;
    this.#ofThread.add(block);
    this.beginning.attachments.push(block);
  }

  promptOf(text: string, files: acp.ContentBlock[] = []): acp.ContentBlock[] {
    const waiting = this.beginning.attachments.splice(0, commandIn(text) ? 0 : Infinity);
    return [{ type: "text", text }, ...waiting, ...files];
  }

  /** Sends it in a form that the agent takes. A failure is an ending, since the conversation goes on. */
  prompt(prompt: acp.ContentBlock[]): Promise<Ending> {
    return this.send(this.#fitted(prompt)).catch((error) => ({ type: "turn_failed", message: messageOf(error) }));
  }

  /** Sends it as it is, and throws a failure. */
  async send(prompt: acp.ContentBlock[]): Promise<Ending> {
    const own = this.#own ??= { prompts: 0, over: new AbortController() };
    const [id, cancel] = [this.#thread!.id, own.over.signal];
    own.prompts++;
    try {
      if (!this.view.onEvent) return endingOf(await this.client.send(id, prompt), cancel);
      return await this.client.prompt(id, prompt, this, cancel);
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

  onEvent(event: TurnEvent): void {
    this.view.onEvent?.(event);
  }

  /** A harmless read is approved unasked, but only for a turn of ours. */
  choose(request: PermissionRequest, signal: AbortSignal, isInThread = true): Promise<string | undefined> {
    const mayApprove = isInThread && this.activity === "working" && !this.view.hasPolicy;
    if (mayApprove && isHarmlessRead(request.call, this.#thread!.folder)) {
      return Promise.resolve(optionFor(request, true));
    }
    return this.#requests.run(() => signal.aborted ? undefined : this.view.choose(request, signal));
  }

  fill(form: Form, signal: AbortSignal): Promise<acp.CreateElicitationResponse> {
    return this.#requests.run(() => signal.aborted ? { action: "cancel" } : this.view.fill(form, signal));
  }

  #fitted(prompt: acp.ContentBlock[]): acp.ContentBlock[] {
    return prompt.map((block) => fitted(block, this.client.promptCapabilities));
  }
}
