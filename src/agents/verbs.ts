/**
 * What can be asked of the coding agents. The command line, `/agent` in a chat, the gateway's tools and an attached
 * editor each read a request in their own way, and word its result for their own reader.
 * @module
 */
import type { ContentBlock } from "../client/attachments.ts";
import type { Check } from "../common/checks.ts";
import { sha256Hex } from "../common/digest.ts";
import { Failure } from "../common/errors.ts";
import { latestDiff } from "./changes/latest_diff.ts";
import type { Plane } from "./plane/plane.ts";
import type { ResumableQuery } from "./plane/resumable.ts";
import type { SpawnRequest } from "./plane/validation.ts";
import type { SettingKind, Steering } from "./runtime/runtime.ts";

export interface Caller {
  plane: Plane;
  /** Makes the command act once. */
  key: string;
  /** The conversation that asked, and gets the outcome. */
  replyTo?: string;
}

export interface Bound {
  sessionId: string;
  conversation: string;
}

/** For the verbs that reach beyond the control plane. */
interface Operator extends Caller {
  chats: {
    bind(key: string, session: string, conversation: string): Promise<Bound>;
    unbind(key: string, conversationOrSession: string): Bound;
  };
  checks(): Promise<Check[]>;
}

/** `session` is an id, a label or the agent's own id. */
type OnSession<More = unknown> = { session: string } & More;

/** The results are what `--json` prints: fields may be added, and none may change. */
export const VERBS = {
  spawn: ({ plane, key, replyTo }: Caller, request: Omit<SpawnRequest, "replyTo" | "binding">) =>
    plane.spawn(key, { ...request, replyTo }),
  prompt: ({ plane, key, replyTo }: Caller, args: OnSession<{ task: string; attachments?: ContentBlock[] }>) =>
    plane.prompt(key, args.session, args.task, replyTo, args.attachments),
  steer: ({ plane, key, replyTo }: Caller, { session, task }: OnSession<{ task: string }>) =>
    plane.steer(key, session, task, replyTo),
  setting({ plane }: Caller, { session, kind }: OnSession<{ kind: SettingKind }>) {
    const setting = plane.settings(session)[kind];
    const choices = setting?.choices.map(({ value, name }) => ({ value, name })) ?? [];
    return { sessionId: plane.find(session).id, kind, value: setting?.current ?? null, choices };
  },
  choose: ({ plane, key }: Caller, { session, kind, value }: OnSession<{ kind: SettingKind; value: string }>) => (
    { kind, ...plane.choose(key, session, kind, value) }
  ),
  status: ({ plane }: Caller, { session, closed }: { session?: string; closed?: boolean }) =>
    closed ? plane.closed() : plane.status(session),
  diff: ({ plane }: Caller, { session }: OnSession) => latestDiff(plane.store, plane.find(session).id),
  undo: ({ plane, key, replyTo }: Caller, { session }: OnSession) => plane.undo(key, session, replyTo),
  resumable: ({ plane }: Caller, query: ResumableQuery) => plane.resumable(query),
  cancel: ({ plane, key }: Caller, { session }: OnSession) => plane.cancel(key, session),
  close: ({ plane, key }: Caller, { session }: OnSession) => plane.close(key, session),
  bind: ({ chats, key }: Operator, { session, conversation }: OnSession<{ conversation: string }>) =>
    chats.bind(key, session, conversation),
  unbind: ({ chats, key }: Operator, { bound }: { bound: string }) => chats.unbind(key, bound),
  doctor: ({ checks }: Operator, _: object) => checks(),
};

const READING_VERBS: Verb[] = ["status", "setting", "diff", "resumable", "doctor"];

type Table = Record<string, (caller: never, args: never) => unknown>;
export type ArgsOf<Verbs extends Table> = { [Name in keyof Verbs]: Parameters<Verbs[Name]>[1] };
export type ResultsOf<Verbs extends Table> = { [Name in keyof Verbs]: Awaited<ReturnType<Verbs[Name]>> };

export type Verb = keyof typeof VERBS;
export type Args = ArgsOf<typeof VERBS>;
export type Results = ResultsOf<typeof VERBS>;
export type Order = { [Name in Verb]: { verb: Name; args: Args[Name] } }[Verb];
export type Request = Order & { key: string };

export const NO_SESSIONS = "No session is open.";

export const noChoiceOf = (kind: SettingKind): string => `The agent has offered no choice of ${kind}.`;

export const STEERED: Record<Steering | "queued", string> = {
  joined: "Passed to the running task.",
  interrupted: "This agent takes no words while it works, so it is interrupted and goes on with yours.",
  queued: "The agent is not at work, so that is queued as a task.",
};

/** Answers the command line, whose user chooses the key. */
export async function answerRequest(parts: Omit<Operator, "key">, { verb, args, key }: Request): Promise<unknown> {
  const perform = () => VERBS[verb]({ ...parts, key: `cli:${key}` }, args as never);
  if (READING_VERBS.includes(verb)) return await perform();

  // Under a used key, a different command would be given the first one's result, and silently not be done.
  const { store } = parts.plane;
  // A repeat may come from another folder.
  const digest = sha256Hex(JSON.stringify([verb, { ...args, currentFolder: undefined }]));
  if ((store.earlier<{ digest: string }>(`cli-request:${key}`)?.result.digest ?? digest) !== digest) {
    throw new Failure("invalid", `The key "${key}" was used for a different command.`, "Give each its own --key.");
  }
  const result = await perform();
  // With the session's id, the digest is kept for as long as the result.
  store.once(`cli-request:${key}`, () => ({ digest, sessionId: "sessionId" in result ? result.sessionId : undefined }));
  return result;
}
