/** How far each conversation has been read and written. With the plane's tables, it is all that a restart needs. */
import type { SessionPatch } from "../../gateway/sessions/row.ts";
import type { Store } from "../plane/store.ts";
import type { Moment } from "./inbound/control_words.ts";
import { type Draft, EMPTY_DRAFT, type Piece } from "./outbound/projector.ts";
import type { Message } from "./inbound/rows.ts";

export interface Outbound {
  /** The gateway's reference for the conversation. */
  reference?: string;
  draft: Draft;
  /** Still to do, in order. The gateway posts once for an `operationId`, however often it is asked. */
  pieces: (Piece & { operationId: string; queuedAt?: number })[];
  /** The latest permission request that was posted. */
  asked?: Moment & { seq: number };
}

export interface Inbound {
  /** The last message that has been dealt with. */
  cursor?: Pick<Message, "key" | "writtenAt">;
  /** The session's own settings, while ours stand in their place. */
  displaced?: SessionPatch;
}

export interface Checkpoint {
  /** The last event that has been made into pieces. */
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
    if (!row) return { eventSeq: 0, outbound: { draft: EMPTY_DRAFT, pieces: [] }, inbound: {} };
    return { eventSeq: row.event_seq, outbound: JSON.parse(row.outbound), inbound: JSON.parse(row.inbound) };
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
      `SELECT conversation FROM acp_delivery_checkpoint AS point WHERE json_array_length(outbound, '$.pieces') > 0
       OR EXISTS (SELECT 1 FROM acp_events WHERE conversation = point.conversation AND seq > point.event_seq)`,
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

  /** When the first and the last of the events after `afterSeq` were stored. */
  waiting(conversation: string, afterSeq: number): { first: number; last: number } | undefined {
    const sql = `SELECT min(at) AS first, max(at) AS last FROM acp_events WHERE conversation = ? AND seq > ?
      HAVING count(*) > 0`;
    return this.store.db.get(sql, conversation, afterSeq);
  }

  #conversations(sql: string): string[] {
    return this.store.db.all<{ conversation: string }>(sql).map(({ conversation }) => conversation);
  }
}

const CONVERSATION_SESSIONS = `SELECT conversation, session_id AS id FROM acp_bindings
  UNION SELECT reply_to, session_id FROM acp_runs
  WHERE reply_to NOT NULL AND session_id IN (SELECT id FROM acp_sessions WHERE state != 'closed')`;
