/** What an attached editor asks of the server, and what the chat is told of that. */
import type { ContentBlock } from "../../client/attachments.ts";
import { Failure } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import { codeBlock, inlineCode } from "../../turn/markdown.ts";
import { shortened } from "../../turn/text.ts";
import type { AgentsConfig } from "../config/config.ts";
import type { Reply } from "../plane/pending_permissions.ts";
import type { Plane } from "../plane/plane.ts";
import { originOf, realFolder } from "../policy/allowlist.ts";
import { caveatOf } from "../policy/permission_mode.ts";
import { SETTING_KINDS } from "../runtime/runtime.ts";
import { type ArgsOf, type Caller, type ResultsOf, VERBS } from "../verbs.ts";
import { History } from "./history.ts";

const LONGEST_QUOTED_CHARS = 600;

/** The session that a thread of the editor stands for. */
export interface SessionTarget {
  sessionId: string;
  /** Present while the server does not have the session yet. */
  spawn?: { cwd: string; agentId?: string };
}

const EDITOR_VERBS = {
  /** Shows that a server is there. */
  ping: (_: Caller, _args: object) => ({}),

  /** The threads in `cwd` and the folders beneath it, closed ones too. */
  list({ plane }: Caller, { cwd }: { cwd?: string }) {
    const folder = cwd && (realFolder(cwd) ?? cwd);
    const history = new History(plane.store);
    const isInFolder = (path: string) => !folder || pathWithin(folder, path);
    return history.threads().filter((session) => [session.cwd, originOf(session)].some(isInFolder)).map((session) => {
      const { id, cwd, activeAt } = session;
      return { sessionId: id, cwd, title: history.titleOf(session), updatedAt: new Date(activeAt).toISOString() };
    });
  },

  find: ({ plane }: Caller, { session }: { session: string }): SessionTarget => (
    { sessionId: new History(plane.store).latest(plane.find(session).id)!.id }
  ),

  /** Gives the open session in which a thread goes on, which it starts or resumes if there is none. */
  ensure(caller: Caller & { config: AgentsConfig }, { sessionId, spawn }: SessionTarget) {
    const { plane, config } = caller;
    const latest = new History(plane.store).latest(sessionId);
    if (latest && !latest.closing) return { sessionId: latest.id, notes: [] };
    const request = spawn && !latest ? { ...spawn, id: sessionId } : { resumeSessionId: latest?.id ?? sessionId };
    const session = plane.find(VERBS.spawn(caller, { ...request, mode: "persistent" }).sessionId);
    const { id, agentId } = session;
    const notes = [
      latest && `This session was closed, and goes on as ${id}.`,
      caveatOf(config, agentId, originOf(session)),
    ];
    return { sessionId: id, notes: notes.filter((note) => note !== undefined) };
  },

  /** `typed` is what the user is known to have typed, which is all of the prompt that a chat is shown. */
  prompt(caller: Caller, { sessionId, prompt, typed }: { sessionId: string; prompt: ContentBlock[]; typed?: string }) {
    const { plane: { store }, key } = caller;
    const task = prompt.flatMap((block) => block.type === "text" ? block.text : []).join("\n");
    const attachments = prompt.filter(({ type }) => type !== "text");
    return store.once(`${key} told`, () => {
      const ahead = store.unfinishedRuns(sessionId);
      const { runId } = VERBS.prompt(caller, { session: sessionId, task, attachments });
      const conversation = store.bindingOf(sessionId)?.conversation;
      const text = askedText(store.mask(typed ?? ""), attachments.length);
      if (conversation) store.append({ sessionId, conversation }, { type: "note", text });
      return { runId, ahead };
    });
  },

  cancel: (caller: Caller, { sessionId }: { sessionId: string }) => VERBS.cancel(caller, { session: sessionId }),

  choose(caller: Caller, { sessionId, id, value }: { sessionId: string; id: string; value: string }) {
    const kind = SETTING_KINDS.find((each) => each === id);
    if (kind) return VERBS.choose(caller, { session: sessionId, kind, value });
    throw new Failure("invalid", `There is no option "${id}".`, `Use one of: ${SETTING_KINDS.join(", ")}.`);
  },

  decide({ plane, key }: Caller, args: { sessionId: string; questionId: string; answer: Reply }) {
    const { sessionId, questionId, answer } = args;
    return plane.store.once(`${key} told`, () => {
      const asked = plane.answerFromEditor(key, sessionId, questionId, answer);
      if (asked?.conversation) {
        const done = answer === "deny" ? "Denied" : asked.type === "question" ? "Answered" : "Approved";
        const text = `${done} in the editor: ${inlineCode(asked.title)}`;
        plane.store.append({ sessionId, conversation: asked.conversation }, { type: "note", text });
      }
      return { wasOpen: asked !== null };
    });
  },
};

function askedText(text: string, attachments: number): string {
  const quoted = shortened(text, LONGEST_QUOTED_CHARS);
  const attached = attachments === 0 ? "" : `, with ${attachments} ${attachments === 1 ? "attachment" : "attachments"}`;
  return `Asked in the editor${attached}${quoted.trim() ? `:\n${codeBlock(quoted)}` : "."}`;
}

export type EditorVerb = keyof typeof EDITOR_VERBS;
export type EditorArgs = ArgsOf<typeof EDITOR_VERBS>;
export type EditorResults = ResultsOf<typeof EDITOR_VERBS>;

export interface EditorRequest<Verb extends EditorVerb = EditorVerb> {
  editorVerb: Verb;
  args: EditorArgs[Verb];
  key: string;
}

export function answerEditor(plane: Plane, config: AgentsConfig, { editorVerb, args, key }: EditorRequest): unknown {
  return EDITOR_VERBS[editorVerb]({ plane, config, key: `editor:${key}` }, args as never);
}
