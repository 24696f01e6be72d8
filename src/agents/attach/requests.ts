/** The server's half of the desk: what an attached editor asks of it, and what the chat is told of that. */
import type { ContentBlock } from "../../client/attachments.ts";
import { Failure } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import { codeBlock, inlineCode } from "../../turn/markdown.ts";
import { shortened } from "../../turn/text.ts";
import type { AgentsConfig } from "../config/config.ts";
import type { Answer } from "../plane/pending_permissions.ts";
import type { Plane } from "../plane/plane.ts";
import { realFolder } from "../policy/allowlist.ts";
import { caveatOf } from "../policy/permission_mode.ts";
import { SETTING_KINDS } from "../runtime/runtime.ts";
import { History, titleOf } from "./history.ts";

const LONGEST_QUOTED_CHARS = 600;

export interface Origin {
  sessionId: string;
  /** Present while the server does not have the session yet. */
  spawn?: { cwd: string; agentId?: string };
}

class Handlers {
  readonly #history: History;

  constructor(private readonly plane: Plane, private readonly config: AgentsConfig, private readonly key: string) {
    this.#history = new History(plane.store);
  }

  /** Shows that a server is there. */
  ping(_: object): object {
    return {};
  }

  /** The threads in `cwd` and the folders beneath it, closed ones too. */
  list({ cwd }: { cwd?: string }): { sessionId: string; cwd: string; title: string; updatedAt: string }[] {
    const folder = cwd && (realFolder(cwd) ?? cwd);
    return this.#history.threads().filter(({ session }) => !folder || pathWithin(folder, session.cwd)).map((thread) => {
      const { id, cwd, activeAt } = thread.session;
      return { sessionId: id, cwd, title: titleOf(thread), updatedAt: new Date(activeAt).toISOString() };
    });
  }

  find({ session }: { session: string }): Origin {
    return { sessionId: this.#history.latest(this.plane.find(session).id)!.id };
  }

  /** Gives the open session in which a thread goes on, which it starts or resumes if there is none. */
  ensure({ sessionId, spawn }: Origin): { sessionId: string; notes: string[] } {
    const { plane, config, key } = this;
    const latest = this.#history.latest(sessionId);
    if (latest && !latest.closing) return { sessionId: latest.id, notes: [] };
    const request = spawn && !latest ? { ...spawn, id: sessionId } : { resumeSessionId: latest?.id ?? sessionId };
    const { id, agentId, cwd } = plane.find(plane.spawn(key, { ...request, mode: "persistent" }).sessionId);
    const notes = [latest && `This session was closed, and goes on as ${id}.`, caveatOf(config, agentId, cwd)];
    return { sessionId: id, notes: notes.filter((note) => note !== undefined) };
  }

  /** `typed` is what the user is known to have typed, which is all of the prompt that a chat is shown. */
  prompt(
    { sessionId, prompt, typed = "" }: { sessionId: string; prompt: ContentBlock[]; typed?: string },
  ): { runId: string; ahead: number } {
    const { plane, plane: { store } } = this;
    const text = prompt.flatMap((block) => block.type === "text" ? block.text : []).join("\n");
    const attachments = prompt.filter(({ type }) => type !== "text");
    return store.once(`${this.key} told`, () => {
      const ahead = store.unfinishedRuns(sessionId);
      const { runId } = plane.prompt(this.key, sessionId, text, undefined, attachments);
      this.#tellChat(sessionId, askedAtTheDesk(store.mask(typed), attachments.length));
      return { runId, ahead };
    });
  }

  cancel({ sessionId }: { sessionId: string }): object {
    return this.plane.cancel(this.key, sessionId);
  }

  choose({ sessionId, id, value }: { sessionId: string; id: string; value: string }): { warning?: string } {
    const kind = SETTING_KINDS.find((each) => each === id);
    if (kind) return this.plane.choose(this.key, sessionId, kind, value);
    throw new Failure("invalid", `There is no option "${id}".`, `Use one of: ${SETTING_KINDS.join(", ")}.`);
  }

  decide(
    { sessionId, questionId, answer }: { sessionId: string; questionId: string; answer: Answer },
  ): { wasOpen: boolean } {
    const { plane, plane: { store } } = this;
    return store.once(`${this.key} told`, () => {
      const asked = plane.answerFromDesk(this.key, sessionId, questionId, answer);
      if (asked?.conversation) {
        const text = `${answer === "deny" ? "Denied" : "Approved"} at the desk: ${inlineCode(asked.title)}`;
        store.append({ sessionId, conversation: asked.conversation }, { type: "note", text });
      }
      return { wasOpen: asked !== null };
    });
  }

  #tellChat(sessionId: string, text: string): void {
    const conversation = this.plane.store.bindingOf(sessionId)?.conversation;
    if (conversation) this.plane.store.append({ sessionId, conversation }, { type: "note", text });
  }
}

function askedAtTheDesk(text: string, attachments: number): string {
  const quoted = shortened(text, LONGEST_QUOTED_CHARS);
  const attached = attachments === 0 ? "" : `, with ${attachments} ${attachments === 1 ? "attachment" : "attachments"}`;
  return `Asked at the desk${attached}${quoted.trim() ? `:\n${codeBlock(quoted)}` : "."}`;
}

export type DeskVerb = keyof Handlers;
export type DeskArgs = { [Verb in DeskVerb]: Parameters<Handlers[Verb]>[0] };
export type DeskResults = { [Verb in DeskVerb]: ReturnType<Handlers[Verb]> };

export interface DeskRequest<Verb extends DeskVerb = DeskVerb> {
  desk: Verb;
  args: DeskArgs[Verb];
  key: string;
}

export function answerDesk(plane: Plane, config: AgentsConfig, { desk, args, key }: DeskRequest): unknown {
  return new Handlers(plane, config, `desk:${key}`)[desk](args as never);
}
