/** Where each conversation is, and how far it has been written. With the plane's tables, it is all that a restart needs. */
import type { SessionPatch } from "../../gateway/sessions/row.ts";
import type { ChatAddress } from "../../plugin/inbox/protocol.ts";
import type { Resumable } from "../plane/resumable.ts";
import type { Store } from "../plane/store.ts";
import type { SavedFile } from "./inbound/attachments.ts";
import type { SpawnRequest } from "../plane/validation.ts";
import type { Outbound } from "./outbound/outbound.ts";
import type { SentPost } from "./outbound/budget.ts";
import { EMPTY_DRAFT } from "./outbound/projector.ts";
import type { Chat } from "./places.ts";

/** A tool call that has been answered, though its thread is still to be made. */
export interface PendingSpawn {
  key: string;
  request: SpawnRequest;
  chat: Chat;
  /** The gateway's session that is to be told the outcome, if any. */
  tells?: string;
}

export interface Inbound {
  address?: ChatAddress;
  /** Files that came without words, and wait for that session's next task. */
  held?: { sessionId: string; files: SavedFile[] };
  /** The group's own need for a mention, while it is lifted. Null where the group inherits it. */
  activation?: string | null;
  spawns?: PendingSpawn[];
  /** What `/agent resume` last listed, to which a number refers. */
  resumable?: Resumable;
  /** Left by an earlier release: the last stored message that it read, or without a key the time to read from. */
  cursor?: { key?: string; writtenAt: number };
  /** Left by an earlier release: the session's own settings, in whose place it put the silent model's. */
  displaced?: SessionPatch;
}

export interface Checkpoint {
  /** The last event that has been taken into the backlog. */
  eventSeq: number;
  outbound: Outbound;
  inbound: Inbound;
}

type Change = { eventSeq?: number; outbound?: Partial<Outbound>; inbound?: Inbound };

export class Checkpoints {
  constructor(private readonly store: Store) {}

  of(conversation: string): Checkpoint {
    const row = this.store.db.get<{ event_seq: number; outbound: string; inbound: string }>(
      "SELECT * FROM acp_delivery_checkpoint WHERE conversation = ?",
      conversation,
    );
    const outbound = { draft: EMPTY_DRAFT, backlog: [], sentAt: [], ...JSON.parse(row?.outbound ?? "{}") };
    return { eventSeq: row?.event_seq ?? 0, outbound, inbound: JSON.parse(row?.inbound ?? "{}") };
  }

  change(conversation: string, { eventSeq, outbound, inbound }: Change): void {
    this.store.atomically(() => {
      const old = this.of(conversation);
      this.store.db.run(
        "INSERT OR REPLACE INTO acp_delivery_checkpoint (conversation, event_seq, outbound, inbound) VALUES (?, ?, ?, ?)",
        conversation,
        eventSeq ?? old.eventSeq,
        JSON.stringify({ ...old.outbound, ...outbound }),
        JSON.stringify({ ...old.inbound, ...inbound }),
      );
    });
  }

  /** From now on `conversation` is posted to at `reference`. */
  begin(conversation: string, reference: string): void {
    this.change(conversation, { outbound: { reference } });
  }

  /** The conversations that have something left to be posted. */
  behind(): string[] {
    return this.#conversations(
      `SELECT conversation FROM acp_delivery_checkpoint AS point WHERE json_array_length(outbound, '$.backlog') > 0
       OR outbound ->> '$.sending' NOT NULL OR outbound ->> '$.closed' NOT NULL
       OR EXISTS (SELECT 1 FROM acp_events WHERE conversation = point.conversation AND seq > point.event_seq)`,
    );
  }

  sentPosts(): SentPost[] {
    return this.store.db.all(
      "SELECT conversation, value AS at FROM acp_delivery_checkpoint, json_each(outbound, '$.sentAt')",
    );
  }

  /** The conversations whose runs wait on a request. */
  asked(): string[] {
    return this.#conversations(
      "SELECT reply_to AS conversation FROM acp_runs WHERE reply_to NOT NULL AND state = 'running' AND question NOT NULL",
    );
  }

  /** The conversations in which that field is set, if only to null. */
  having(field: keyof Inbound): string[] {
    const sql = `SELECT conversation FROM acp_delivery_checkpoint WHERE inbound -> '$.${field}' NOT NULL`;
    return this.#conversations(sql);
  }

  /** The open sessions that `conversation` has given a task, the latest first. */
  sessionsAt(conversation: string): string[] {
    const sql = `SELECT session_id AS id FROM acp_runs
      WHERE reply_to = ? AND session_id IN (SELECT id FROM acp_sessions WHERE state != 'closed')
      GROUP BY session_id ORDER BY max(seq) DESC`;
    return this.store.db.all<{ id: string }>(sql, conversation).map(({ id }) => id);
  }

  /** The session whose run was the last to be shown in `conversation`. */
  lastToReport(conversation: string): string | undefined {
    const sql = "SELECT session_id AS id FROM acp_events WHERE conversation = ? AND run_id NOT NULL ORDER BY seq DESC";
    return this.store.db.get<{ id: string }>(sql, conversation)?.id;
  }

  pendingSpawns(): PendingSpawn[] {
    const sql = "SELECT value FROM acp_delivery_checkpoint, json_each(inbound, '$.spawns')";
    return this.store.db.all<{ value: string }>(sql).map(({ value }) => JSON.parse(value));
  }

  /** When the first and the last of the events after `afterSeq` were stored, and whether any is more than progress. */
  waiting(conversation: string, afterSeq: number): { first: number; last: number; pressing: number } | undefined {
    const sql = `SELECT min(at) AS first, max(at) AS last, max(json ->> 'type' NOT IN
      ('text_delta', 'tool_started', 'tool_updated', 'tool_progress', 'tool_finished', 'plan')) AS pressing
      FROM acp_events WHERE conversation = ? AND seq > ? HAVING count(*) > 0`;
    return this.store.db.get(sql, conversation, afterSeq);
  }

  #conversations(sql: string): string[] {
    return this.store.db.all<{ conversation: string }>(sql).map(({ conversation }) => conversation);
  }
}
