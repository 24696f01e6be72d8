/** How far each conversation has been read and written. With the plane's tables, it is all that a restart needs. */
import type { SessionPatch } from "../../gateway/sessions/row.ts";
import type { Store } from "../plane/store.ts";
import type { SavedFile } from "./inbound/attachments.ts";
import type { SpawnRequest } from "../plane/validation.ts";
import type { Outbound } from "./outbound/outbound.ts";
import type { SentPost } from "./outbound/budget.ts";
import { EMPTY_DRAFT } from "./outbound/projector.ts";
import type { Message } from "./inbound/rows.ts";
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
  /** The last message that has been dealt with. Without a key, only the time from which messages are read. */
  cursor?: { key?: string; writtenAt: number };
  /** Files that came without words, and wait for that session's next task. */
  held?: { sessionId: string; files: SavedFile[] };
  /** The session's own settings, while ours stand in their place. */
  displaced?: SessionPatch;
  spawns?: PendingSpawn[];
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

  /** From now on `conversation` is posted to at `reference`, and read after `latest`. */
  begin(conversation: string, reference: string, latest: Message | undefined): void {
    const cursor = latest && { key: latest.key, writtenAt: latest.writtenAt };
    this.change(conversation, { outbound: { reference }, inbound: { cursor } });
  }

  /** The conversations that have something left to be posted. */
  behind(): string[] {
    return this.#conversations(
      `SELECT conversation FROM acp_delivery_checkpoint AS point WHERE json_array_length(outbound, '$.backlog') > 0
       OR outbound ->> '$.sending' NOT NULL
       OR outbound ->> '$.restoring' OR outbound ->> '$.draft.held' != ''
       OR EXISTS (SELECT 1 FROM acp_events WHERE conversation = point.conversation AND seq > point.event_seq)`,
    );
  }

  sentPosts(): SentPost[] {
    return this.store.db.all(
      "SELECT conversation, value AS at FROM acp_delivery_checkpoint, json_each(outbound, '$.sentAt')",
    );
  }

  /** The conversations whose messages are read: those that are bound, or have asked something of an open session. */
  monitored(): string[] {
    return this.#conversations(`SELECT DISTINCT conversation FROM (${CONVERSATION_SESSIONS})`);
  }

  /** The open sessions that `conversation` may control. */
  sessionsAt(conversation: string): string[] {
    return this.store.db.all<{ id: string }>(
      `SELECT id FROM (${CONVERSATION_SESSIONS}) WHERE conversation = ?`,
      conversation,
    )
      .map(({ id }) => id);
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

const CONVERSATION_SESSIONS = `SELECT conversation, session_id AS id FROM acp_bindings
  UNION SELECT reply_to, session_id FROM acp_runs
  WHERE reply_to NOT NULL AND session_id IN (SELECT id FROM acp_sessions WHERE state != 'closed')`;
