/** The threads in the ledger and the sessions on the gateway, as one list in pages, newest first. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { Failure, isFailure, messageOf } from "../../common/errors.ts";
import { lenient, maybeBoolean, maybeString } from "../../common/lenient.ts";
import type { Hello } from "../../gateway/link/handshake.ts";
import type { Agent } from "../../gateway/sessions/catalog.ts";
import { type ListedRow, listSessions, relistSessions } from "../../gateway/sessions/directory.ts";
import { agentOfKey, canonicalKey, isAcpKey, isSubagentKey, threadIdOfKey } from "../../gateway/sessions/keys.ts";
import { withoutBridgeLines } from "../../gateway/sessions/message_lines.ts";
import { isPlacedIn, type Placement } from "../../gateway/sessions/placement.ts";
import type { SessionRow } from "../../gateway/sessions/row.ts";
import type { StoredThread } from "../../ledger/threads.ts";
import { sameFolder } from "../../common/paths.ts";
import { within } from "../../common/waiting.ts";
import type { Services } from "../services.ts";
import { lineageOf } from "../meta.ts";
import { FirstWords } from "./first_words.ts";
import { searchThreads } from "./searching.ts";
import { listedTitle, titleOf, titleOfRow } from "./titles.ts";

const PAGE_SIZE = 100;
const FEW_SESSIONS = 20;
const FIRST_WORDS_MS = 2_000;

const listMeta = z.object({ search: maybeString, onePerSession: maybeBoolean, limit: lenient(z.int().positive()) })
  .catch({});

interface Entry extends acp.SessionInfo {
  key: string;
  updatedAt: string;
  placement?: Placement;
  /** The start of its latest message, which stands in for a title until its first words have been read. */
  preview: string;
  isOnGateway: boolean;
  /** Of its turns, in the ledger. */
  events: number;
  /** Several threads may be attached to one session. This is the one that its key opens. */
  standsForSession: boolean;
}

interface Filter {
  cwd?: string | null;
  search?: string;
  /** As the terminal lists them. An editor's history has each thread instead, and no subagents. */
  onePerSession?: boolean;
  /** Only so many of the latest. */
  limit?: number;
}

interface List {
  entries: Entry[];
  /** Why it may lack some. */
  warning?: string;
}

/** Sorts as text in the order of time, and serves as the cursor: a page goes on below it whatever has changed. */
const positionOf = ({ updatedAt, sessionId }: Entry) => `${updatedAt} ${sessionId}`;

export class Listing {
  /** What is left of the list that is being paged through, and the request that would ask for it. */
  #paging: { request: string; entries: Entry[] } | undefined;
  /** As they were last listed. */
  #sessions: ListedRow[] = [];
  readonly #firstWords: FirstWords;

  constructor(private readonly services: Services) {
    this.#firstWords = new FirstWords(services);
  }

  async page({ cwd, cursor, _meta }: acp.ListSessionsRequest): Promise<acp.ListSessionsResponse> {
    if (cursor && !/^\d{4}-\S+Z ./.test(cursor)) {
      throw new Failure("invalid", "That cursor is not one that claw-acp gave.", "List again without it.");
    }
    const filter = { cwd, ...listMeta.parse(_meta) };
    const requestFor = (cursor?: string | null) => JSON.stringify([filter, cursor]);
    const { entries: rest, warning }: List = this.#paging?.request === requestFor(cursor)
      ? this.#paging
      : await this.#below(cursor, filter);
    const sessions = rest.slice(0, PAGE_SIZE);
    const nextCursor = rest.length > PAGE_SIZE ? positionOf(sessions.at(-1)!) : undefined;
    this.#paging = nextCursor ? { request: requestFor(nextCursor), entries: rest.slice(PAGE_SIZE) } : undefined;
    // Only for the first page, since some editors ask for every page at once.
    const untitled = !cursor && this.services.gateway.hello ? rest.filter(({ title }) => !title) : [];
    const learning = this.#firstWords.learn(untitled);
    // An editor gets these titles with its next list. The terminal, which asks in this way, makes only one.
    if (filter.onePerSession) await within(FIRST_WORDS_MS, learning);
    return {
      sessions: sessions.map(({ sessionId, cwd, key, title, preview, updatedAt, _meta }) => ({
        sessionId,
        cwd,
        title: listedTitle(key, title ?? this.#firstWords.of(key) ?? titleOf(preview)),
        updatedAt,
        _meta,
      })),
      nextCursor,
      ...warning && { _meta: { warning } },
    };
  }

  async matching({ cwd, search, onePerSession, limit }: Filter): Promise<List> {
    const all = await this.#read(onePerSession && !cwd && !search ? limit : undefined);
    const listed = onePerSession ? all.entries : all.entries.filter((entry) => !isSubagent(entry));
    const near = cwd ? inFolder(listed, cwd) : listed;
    const { found, warning = all.warning } = search
      ? await searchThreads(this.services, near, search)
      : { found: near };
    if (!onePerSession) return { entries: found, warning };
    const keys = new Set(found.map(({ key }) => key));
    return { entries: all.entries.filter(({ key, standsForSession }) => standsForSession && keys.has(key)), warning };
  }

  async #below(cursor: string | null | undefined, filter: Filter): Promise<List> {
    const { entries: all, warning } = await this.matching(filter);
    const entries = all.slice(0, filter.limit);
    return { entries: cursor ? entries.filter((entry) => positionOf(entry) < cursor) : entries, warning };
  }

  /** With `newest`, only so many of the first entries are sure to be right. */
  async #read(newest: number | undefined): Promise<List> {
    const { gateway, catalog, ledger } = this.services;
    const sessionsAndAgents = async (): Promise<[ListedRow[], Agent[]]> => {
      const agents = await catalog.agents();
      const agentIds = agents.map(({ id }) => id);
      if (newest) return [await listSessions(gateway, agentIds, { newest }), agents];
      // A short list costs less than asking twice.
      const rows = this.#sessions.length > FEW_SESSIONS && await relistSessions(gateway, this.#sessions);
      return [this.#sessions = rows || await listSessions(gateway, agentIds), agents];
    };
    const [remote] = await Promise.allSettled([sessionsAndAgents(), ledger.ready()]);
    const threads = ledger.threads().map((thread) => ({ ...thread, key: canonicalKey(thread.key, gateway.hello) }));
    if (remote.status === "fulfilled") return { entries: entriesOf(threads, ...remote.value, gateway.hello) };
    if (threads.length === 0 || !isFailure(remote.reason, "unreachable")) throw remote.reason;
    const warning = `${messageOf(remote.reason)} These are only the threads in this machine's ledger.`;
    return { entries: entriesOf(threads, [], [], gateway.hello), warning };
  }
}

/** A coding agent that the gateway's agent has spawned has an `acp:` key. */
const isSubagent = ({ key, _meta }: Entry) => isSubagentKey(key) || (isAcpKey(key) && _meta?.spawnedBy !== undefined);

/** `folder` may be a symbolic link, which only a session that was put there has seen resolved. */
function inFolder(entries: Entry[], folder: string): Entry[] {
  const rootOf = ({ cwd, _meta }: Entry) => String(_meta?.spawnedCwd ?? cwd);
  const roots = entries.flatMap(({ placement }) => placement && isPlacedIn(placement, folder) && placement.root || []);
  const spellings = [...new Set([folder, ...roots])];
  return entries.filter((entry) =>
    spellings.some((spelling) => sameFolder(entry.cwd, spelling) || sameFolder(rootOf(entry), spelling))
  );
}

const metaOf = (row: SessionRow) => ({ ...lineageOf(row), ...row.hasActiveRun && { running: true } });

function entriesOf(threads: StoredThread[], rows: ListedRow[], agents: Agent[], hello: Hello | undefined): Entry[] {
  const rowsByKey = new Map(rows.map((row) => [row.key, row]));
  const taken = new Set(threads.flatMap(({ id, key }) => [id, key]));
  const threadsByKey = Map.groupBy(threads, ({ key }) => key);
  const openedByKey = new Set(
    [...threadsByKey].map(([key, attached]) =>
      (attached.find(({ id }) => id === (threadIdOfKey(key) ?? key)) ?? attached[0]!).id
    ),
  );
  const own = threads.map(({ id, key, cwd, title, updatedAt, placement, events }): Entry => {
    const row: ListedRow = rowsByKey.get(key) ?? { key };
    return {
      sessionId: id,
      key,
      cwd,
      placement,
      title: row.label ?? title ?? titleOfRow(row, hello),
      preview: withoutBridgeLines(row.lastMessagePreview ?? ""),
      updatedAt: new Date(Math.max(updatedAt, row.updatedAt ?? 0)).toISOString(),
      isOnGateway: rowsByKey.has(key),
      events,
      standsForSession: openedByKey.has(id),
      _meta: metaOf(row),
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
      preview: withoutBridgeLines(row.lastMessagePreview ?? ""),
      updatedAt: new Date(row.updatedAt ?? 0).toISOString(),
      isOnGateway: true,
      events: 0,
      standsForSession: true,
      _meta: metaOf(row),
    }];
  });
  return [...own, ...others].sort((a, b) => positionOf(a) < positionOf(b) ? 1 : -1);
}
