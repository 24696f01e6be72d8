/** The threads in the ledger and the sessions on the gateway, as one list in pages, newest first. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure, isFailure } from "../../common/errors.ts";
import type { Hello } from "../../gateway/link/handshake.ts";
import type { Agent } from "../../gateway/sessions/catalog.ts";
import { listSessions } from "../../gateway/sessions/directory.ts";
import { agentOfKey, canonicalKey, threadIdOfKey } from "../../gateway/sessions/keys.ts";
import { isPlacedIn, type Placement } from "../../gateway/sessions/placement.ts";
import type { SessionRow } from "../../gateway/sessions/row.ts";
import type { Thread } from "../../ledger/threads.ts";
import { sameFolder } from "../../common/paths.ts";
import type { Services } from "../services.ts";
import { lineageOf } from "../updates/lineage.ts";
import { FirstWords } from "./first_words.ts";
import { listedTitle, titleOfRow } from "./titles.ts";

const PAGE_SIZE = 100;

type Entry = acp.SessionInfo & { key: string; updatedAt: string; placement?: Placement };

/** Sorts as text in the order of time, and serves as the cursor: a page goes on below it whatever has changed. */
const positionOf = ({ updatedAt, sessionId }: Entry) => `${updatedAt} ${sessionId}`;

export class Listing {
  /** The list that is being paged through, so that each page need not read it all again. */
  #paging: Entry[] | undefined;
  readonly #firstWords: FirstWords;

  constructor(private readonly services: Services) {
    this.#firstWords = new FirstWords(services);
  }

  async page({ cwd, cursor }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    if (cursor && !/^\d{4}-\S+Z ./.test(cursor)) {
      throw new Failure("invalid", "That cursor is not one that claw-acp gave.", "List again without it.");
    }
    const all = (cursor ? this.#paging : undefined) ?? await this.#read();
    const rest = (cwd ? inFolder(all, cwd) : all).filter((entry) => !cursor || positionOf(entry) < cursor);
    const sessions = rest.slice(0, PAGE_SIZE);
    const more = rest.length > PAGE_SIZE;
    this.#paging = more ? all : undefined;
    // Only for the first page, since some editors ask for every page at once.
    if (!cursor && this.services.gateway.hello) await this.#firstWords.learn(rest.filter(({ title }) => !title));
    return {
      sessions: sessions.map(({ placement: _, key, title, ...session }) => ({
        ...session,
        title: listedTitle(key, title ?? this.#firstWords.of(key)),
      })),
      nextCursor: more ? positionOf(sessions.at(-1)!) : undefined,
    };
  }

  async #read(): Promise<Entry[]> {
    const { gateway, catalog, ledger } = this.services;
    const sessionsAndAgents = async (): Promise<[SessionRow[], Agent[]]> => {
      const agents = await catalog.agents();
      return [await listSessions(gateway, agents.map(({ id }) => id)), agents];
    };
    const [remote] = await Promise.allSettled([sessionsAndAgents(), ledger.ready()]);
    const threads = ledger.threads().map((thread) => ({ ...thread, key: canonicalKey(thread.key, gateway.hello) }));
    if (remote.status === "fulfilled") return entriesOf(threads, ...remote.value, gateway.hello);
    if (threads.length > 0 && isFailure(remote.reason, "unreachable")) return entriesOf(threads, [], [], gateway.hello);
    throw remote.reason;
  }
}

/** `folder` may be a symbolic link, which only a session that was put there has seen resolved. */
function inFolder(entries: Entry[], folder: string): Entry[] {
  const rootOf = ({ cwd, _meta }: Entry) => String(_meta?.spawnedCwd ?? cwd);
  const roots = entries.flatMap(({ placement }) => placement && isPlacedIn(placement, folder) && placement.root || []);
  const spellings = [...new Set([folder, ...roots])];
  return entries.filter((entry) =>
    spellings.some((spelling) => sameFolder(entry.cwd, spelling) || sameFolder(rootOf(entry), spelling))
  );
}

function entriesOf(threads: Thread[], rows: SessionRow[], agents: Agent[], hello: Hello | undefined): Entry[] {
  const rowsByKey = new Map(rows.map((row) => [row.key, row]));
  const taken = new Set(threads.flatMap(({ id, key }) => [id, key]));
  const own = threads.map(({ id, key, cwd, title, updatedAt, placement }): Entry => {
    const row = rowsByKey.get(key) ?? { key };
    return {
      sessionId: id,
      key,
      cwd,
      placement,
      title: row.label ?? title ?? titleOfRow(row, hello),
      updatedAt: new Date(Math.max(updatedAt, row.updatedAt ?? 0)).toISOString(),
      _meta: lineageOf(row),
    };
  });
  const others = rows.flatMap((row): Entry[] => {
    const sessionId = threadIdOfKey(row.key) ?? row.key;
    if (taken.has(row.key) || taken.has(sessionId)) return [];
    // A thread that has left its `acp:` key has two sessions.
    taken.add(sessionId);
    const workspace = agents.find(({ id }) => id === agentOfKey(row.key))?.workspace;
    return [{
      sessionId,
      key: row.key,
      cwd: row.spawnedCwd ?? workspace ?? "/",
      title: titleOfRow(row, hello),
      updatedAt: new Date(row.updatedAt ?? 0).toISOString(),
      _meta: lineageOf(row),
    }];
  });
  return [...own, ...others].sort((a, b) => positionOf(a) < positionOf(b) ? 1 : -1);
}
