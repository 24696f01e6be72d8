/** Which gateway session a thread is: for a new one by the user's choice, for an old one by its id. */
import { Failure } from "../../common/errors.ts";
import { hasPrintedId, looksLikeId } from "../../common/thread_ids.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { describeSession, keyOfLabel, listSessions } from "../../gateway/sessions/directory.ts";
import { readFirstPrompt } from "../../gateway/sessions/texts.ts";
import {
  canonicalKey,
  defaultAgentOf,
  keyForThread,
  possibleKeys,
  threadIdOfKey,
} from "../../gateway/sessions/keys.ts";
import type { SessionRow } from "../../gateway/sessions/row.ts";
import { isInvalidRequest, unlessRefused } from "../../gateway/link/refusals.ts";
import type { Thread } from "../../ledger/threads.ts";
import type { Services } from "../services.ts";
import type { SessionChoice } from "../settings.ts";
import { titleOf, titleOfRow } from "./titles.ts";

export interface Found {
  thread: Thread;
  /** Undefined while the gateway has no such session. */
  row: SessionRow | undefined;
  /** The gateway could not be asked. */
  isOffline?: boolean;
}

interface Named {
  key: string;
  row: SessionRow | undefined;
  /** Present where the name was a thread's id. */
  threadId?: string;
}

/** It has no title yet, which keeps a thread that is never prompted out of the list. */
function found(id: string, cwd: string, key: string, row?: SessionRow): Found {
  const now = Date.now();
  return { row, thread: { id, key: row?.key ?? key, cwd, createdAt: now, updatedAt: row?.updatedAt ?? now } };
}

async function chosenAgent({ gateway, catalog, settings }: Services): Promise<string> {
  const hello = await gateway.ready();
  const wanted = settings.agentId?.toLowerCase();
  if (!wanted) return defaultAgentOf(hello);
  const ids = (await catalog.agents()).map(({ id }) => id);
  if (ids.length === 0 || ids.includes(wanted)) return wanted;
  throw new Failure("invalid", `The gateway has no agent "${wanted}".`, `Give --agent one of: ${ids.join(", ")}.`);
}

/** The flags' choice, without the session that they may name for a new thread. */
export function unnamedChoice({ settings }: Services): SessionChoice {
  return { ...settings.session, key: undefined, label: undefined };
}

export async function newThread(
  services: Services,
  cwd: string,
  choice: SessionChoice,
  agentId?: string,
): Promise<Found> {
  const { gateway, ledger } = services;
  const hello = await gateway.ready();
  const id = crypto.randomUUID();
  agentId ??= await chosenAgent(services);
  const named = await namedSession(services, choice, agentId);
  if (!named) return found(id, cwd, keyForThread(id, agentId, hello, services.settings.lending?.files !== undefined));
  const { key, row } = named;
  const { thread } = found(id, cwd, key, row);
  const { placement, spent } = row && ledger.threadByKey(row.key) || {};
  return { row, thread: { ...thread, placement, spent } };
}

/** The session that `choice` names, if it names one. A session's own name comes before a thread's id. */
export async function namedSession(
  services: Services,
  choice: SessionChoice,
  agentId?: string,
): Promise<Named | undefined> {
  const { gateway, ledger, settings } = services;
  const name = choice.label ? await keyOfLabel(gateway, choice.label) : choice.key;
  if (choice.label && !name) {
    throw new Failure(
      "not_found",
      `No session has the label "${choice.label}".`,
      'List them with "claw-acp sessions".',
    );
  }
  if (!name) return undefined;
  const key = canonicalKey(name, await gateway.ready(), agentId ?? await chosenAgent(services));
  const [row] = await Promise.all([describeSession(gateway, key), ledger.ready()]);
  const isId = !row && looksLikeId(name);
  const ofId = isId ? await sessionOfId(services, name) : undefined;
  // A person may mistype an id. A program that gives a key in `_meta` may well have made one up.
  if (isId && !ofId && name === settings.session.key && !ledger.threadByKey(key)) {
    const remedy = `See "claw-acp sessions". To begin a conversation with that name, give --session ${key}`;
    throw new Failure("not_found", `No thread has the id "${name}".`, remedy);
  }
  const named = ofId ?? { key, row };
  if (named.row || !choice.requireExisting) return named;
  const reason = `The gateway has no session "${named.key}".`;
  throw new Failure("not_found", reason, "Check the key, or drop --require-existing.");
}

async function sessionOfId({ gateway, ledger, catalog }: Services, start: string): Promise<Named | undefined> {
  const hello = await gateway.ready();
  const rows = await listSessions(gateway, (await catalog.agents()).map(({ id }) => id), { withTitles: false });
  const threads = [...rows.map(({ key }) => ({ id: threadIdOfKey(key) ?? key, key })), ...ledger.threads()];
  // The ledger has the last word on the key of a thread that has had two.
  const keys = new Map(threads.filter(({ id }) => hasPrintedId(id, start)).map(({ id, key }) => [id, key]));
  if (keys.size > 1) {
    const remedy = 'Give more of the id: "claw-acp sessions --json" has it whole.';
    throw new Failure("invalid", `The ids of ${keys.size} threads begin with "${start}".`, remedy);
  }
  const [match] = keys;
  if (!match) return undefined;
  const key = canonicalKey(match[1], hello);
  return { threadId: match[0], key, row: await sessionIfAny(gateway, key) };
}

/** Looks in the ledger by id and then by key, and last on the gateway. */
export async function findThread(services: Services, id: string, cwd: string): Promise<Found | undefined> {
  const { gateway, ledger, catalog } = services;
  const hello = await gateway.ready();
  const agentId = defaultAgentOf(hello);
  const key = canonicalKey(id, hello);
  await ledger.ready();
  // `openclaw acp` stores some keys without their agent.
  const stored = ledger.thread(id) ?? ledger.thread(threadIdOfKey(key) ?? key) ?? ledger.threadByKey(key) ??
    ledger.threadByKey(key.replace(`agent:${agentId}:`, ""));
  if (stored) {
    const key = canonicalKey(stored.key, hello);
    return { thread: { ...stored, key }, row: await sessionIfAny(gateway, key) };
  }
  if (!id.trim()) return undefined;
  const agentIds = new Set([agentId, ...(await catalog.agents()).map((agent) => agent.id)]);
  const keys = [key, ...id.includes(":") ? [] : possibleKeys(id, [...agentIds])];
  const row = (await Promise.all(keys.map((each) => sessionIfAny(gateway, each)))).find((each) => each !== undefined);
  if (!row) return undefined;
  // The id under which it is listed, so that one session is one thread by whichever name it was asked for.
  const { thread } = found(threadIdOfKey(row.key) ?? row.key, cwd, row.key, row);
  return { row, thread: { ...thread, title: titleOfRow(row, hello) } };
}

/** For a thread that is not loaded, which would tell its first words. */
export async function titled({ gateway }: Services, { thread, row }: Found): Promise<Found> {
  if (thread.title || !row) return { thread, row };
  return { row, thread: { ...thread, title: titleOf(await unlessRefused(readFirstPrompt(gateway, row.key)) ?? "") } };
}

/** The gateway refuses a key that is malformed, or whose agent has been removed. */
async function sessionIfAny(gateway: Gateway, key: string): Promise<SessionRow | undefined> {
  try {
    return await describeSession(gateway, key);
  } catch (error) {
    if (!isInvalidRequest(error)) throw error;
  }
}

export const agentIsFixed = (): Failure =>
  new Failure("invalid", "This thread's conversation belongs to its agent.", "Start a new thread to choose another.");

/** The gateway is asked, since another client may have prompted the thread. */
export async function threadWithAgent(
  { gateway, settings }: Services,
  thread: Thread,
  agentId: string,
): Promise<Found> {
  if (await readFirstPrompt(gateway, thread.key) !== undefined) throw agentIsFixed();
  const key = keyForThread(thread.id, agentId, await gateway.ready(), settings.lending?.files !== undefined);
  const { permissionMode, access } = thread.placement ?? {};
  const placement = { permissionMode, access };
  return { thread: { ...thread, key, placement }, row: await describeSession(gateway, key) };
}
