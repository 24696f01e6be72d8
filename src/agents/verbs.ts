/** What the command line asks of the server, and what it is told. */
import { sha256Hex } from "../common/digest.ts";
import { Failure } from "../common/errors.ts";
import { latestDiff } from "./changes/latest_diff.ts";
import type { ManualBindings } from "./chat/binding/manual_bindings.ts";
import type { Check } from "./check.ts";
import type { Plane } from "./plane/plane.ts";
import type { SpawnRequest } from "./plane/validation.ts";
import type { SettingKind } from "./runtime/runtime.ts";

interface Parts {
  plane: Plane;
  bindings: ManualBindings;
  checks(): Promise<Check[]>;
}

/** The results are what `--json` prints: fields may be added, and none may change. */
function handlersOf({ plane, bindings, checks }: Parts, key: string) {
  return {
    spawn: (request: Omit<SpawnRequest, "replyTo" | "binding">) => plane.spawn(key, request),
    prompt: ({ session, task }: { session: string; task: string }) => plane.prompt(key, session, task),
    steer: ({ session, task }: { session: string; task: string }) => plane.steer(key, session, task),
    setting: ({ session, kind }: { session: string; kind: SettingKind }) => ({
      sessionId: plane.find(session).id,
      kind,
      value: plane.settings(session)[kind]?.current ?? null,
      choices: plane.settings(session)[kind]?.choices.map(({ value, name }) => ({ value, name })) ?? [],
    }),
    choose: ({ session, kind, value }: { session: string; kind: SettingKind; value: string }) => (
      { kind, ...plane.choose(key, session, kind, value) }
    ),
    status: ({ session, closed }: { session?: string; closed?: boolean }) =>
      closed ? plane.closed() : plane.status(session),
    diff: ({ session }: { session: string }) => latestDiff(plane.store, plane.find(session).id),
    cancel: ({ session }: { session: string }) => plane.cancel(key, session),
    close: ({ session }: { session: string }) => plane.close(key, session),
    bind: ({ session, conversation }: { session: string; conversation: string }) =>
      bindings.bind(key, session, conversation),
    unbind: ({ bound }: { bound: string }) => bindings.unbind(key, bound),
    doctor: (_: object) => checks(),
  };
}

type Handlers = ReturnType<typeof handlersOf>;
export type Verb = keyof Handlers;
export type Results = { [Name in Verb]: Awaited<ReturnType<Handlers[Name]>> };
export type Order = { [Name in Verb]: { verb: Name; args: Parameters<Handlers[Name]>[0] } }[Verb];
export type Request = Order & { key: string };

export async function answerRequest(parts: Parts, { verb, args, key }: Request): Promise<unknown> {
  const perform = () => handlersOf(parts, `cli:${key}`)[verb](args as never);
  if (["status", "setting", "diff", "doctor"].includes(verb)) return await perform();

  // Under a used key, a different command would be given the first one's result, and silently not be done.
  const { store } = parts.plane;
  const digest = sha256Hex(JSON.stringify([verb, args]));
  if ((store.earlier<{ digest: string }>(`cli-request:${key}`)?.result.digest ?? digest) !== digest) {
    throw new Failure("invalid", `The key "${key}" was used for a different command.`, "Give each its own --key.");
  }
  const result = await perform();
  // With the session's id, the digest is kept for as long as the result.
  store.once(`cli-request:${key}`, () => ({ digest, sessionId: "sessionId" in result ? result.sessionId : undefined }));
  return result;
}
