/** Which gateway session a thread is: for a new one by the user's choice, for an old one by its id. */
import { Failure } from "../../errors.ts";
import { dialectOf } from "../../gateway/dialect.ts";
import type { Hello } from "../../gateway/link/handshake.ts";
import { describeSession, keyOfLabel } from "../../gateway/sessions/directory.ts";
import { canonicalKey, keyForThread, possibleKeys } from "../../gateway/sessions/keys.ts";
import type { SessionRow } from "../../gateway/sessions/row.ts";
import type { Thread } from "../../ledger/threads.ts";
import type { Services } from "../services.ts";
import type { SessionChoice } from "../settings.ts";
import { titleOfRow } from "./titles.ts";

export interface Found {
  thread: Thread;
  /** Undefined while the gateway has no such session. */
  row: SessionRow | undefined;
}

const defaultAgentOf = (hello: Hello) => hello.snapshot?.sessionDefaults?.defaultAgentId ?? "main";

function found(id: string, cwd: string, key: string, row?: SessionRow): Found {
  const now = Date.now();
  const title = row && titleOfRow(row);
  return { row, thread: { id, key: row?.key ?? key, cwd, title, createdAt: now, updatedAt: row?.updatedAt ?? now } };
}

async function chosenAgent({ gateway, catalog, settings }: Services): Promise<string> {
  const hello = await gateway.ready();
  const wanted = settings.agentId?.toLowerCase();
  if (!wanted) return defaultAgentOf(hello);
  const ids = (await catalog.agents()).map(({ id }) => id);
  if (ids.length === 0 || ids.includes(wanted)) return wanted;
  throw new Failure("invalid", `The gateway has no agent "${wanted}".`, `Give --agent one of: ${ids.join(", ")}.`);
}

export async function newThread(
  services: Services,
  cwd: string,
  choice: SessionChoice,
  agentId?: string,
): Promise<Found> {
  const { gateway } = services;
  const id = crypto.randomUUID();
  agentId ??= await chosenAgent(services);
  const named = choice.label ? await keyOfLabel(gateway, choice.label) : choice.key;
  if (choice.label && !named) {
    throw new Failure(
      "not_found",
      `No session has the label "${choice.label}".`,
      'List them with "openclaw sessions".',
    );
  }
  if (!named) return found(id, cwd, keyForThread(id, agentId, dialectOf(await gateway.ready())));
  const key = canonicalKey(named, agentId);
  const row = await describeSession(gateway, key);
  if (!row && choice.requireExisting) {
    throw new Failure(
      "not_found",
      `The gateway has no session "${key}".`,
      "Check the key, or drop --require-existing.",
    );
  }
  return found(id, cwd, key, row);
}

/** Looks in the ledger by id and then by key, and last on the gateway. */
export async function findThread(services: Services, id: string, cwd: string): Promise<Found | undefined> {
  const { gateway, ledger, catalog } = services;
  const agentId = defaultAgentOf(await gateway.ready());
  const stored = ledger.thread(id) ?? ledger.threadByKey(id.toLowerCase());
  if (stored) {
    const key = canonicalKey(stored.key, agentId);
    return { thread: { ...stored, key }, row: await describeSession(gateway, key) };
  }
  if (!id.trim()) return undefined;
  const agentIds = new Set([agentId, ...(await catalog.agents()).map((agent) => agent.id)]);
  const keys = [canonicalKey(id, agentId), ...id.includes(":") ? [] : possibleKeys(id, [...agentIds])];
  const rows = await Promise.all(keys.map((key) => describeSession(gateway, key)));
  const row = rows.find((each) => each !== undefined);
  return row && found(id, cwd, row.key, row);
}
