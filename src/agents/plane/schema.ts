/** The control plane's tables. A released migration never changes: a new format is a new entry at the end. */
import { join } from "node:path";
import { Database } from "../../ledger/sqlite.ts";

export const MIGRATIONS = [
  `CREATE TABLE acp_sessions (
    id TEXT PRIMARY KEY,
    agent_id TEXT NOT NULL,
    mode TEXT NOT NULL,
    cwd TEXT NOT NULL,
    label TEXT,
    state TEXT NOT NULL CHECK (state IN ('creating', 'idle', 'running', 'cancelling', 'error', 'closed')),
    closing INTEGER NOT NULL DEFAULT 0,
    error TEXT,
    agent_session_id TEXT,
    process TEXT,
    created_at INTEGER NOT NULL,
    active_at INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE acp_runs (
    seq INTEGER PRIMARY KEY,
    id TEXT NOT NULL UNIQUE,
    session_id TEXT NOT NULL REFERENCES acp_sessions,
    prompt TEXT NOT NULL,
    reply_to TEXT,
    state TEXT NOT NULL CHECK (state IN ('queued', 'running', 'completed', 'failed', 'cancelled')),
    error TEXT,
    created_at INTEGER NOT NULL
  ) STRICT;
  CREATE INDEX acp_runs_by_session ON acp_runs (session_id, state);

  CREATE TABLE acp_bindings (
    conversation TEXT PRIMARY KEY,
    session_id TEXT NOT NULL UNIQUE REFERENCES acp_sessions,
    kind TEXT NOT NULL,
    created_at INTEGER NOT NULL,
    active_at INTEGER NOT NULL
  ) STRICT;

  CREATE TABLE acp_events (
    seq INTEGER PRIMARY KEY,
    session_id TEXT REFERENCES acp_sessions,
    run_id TEXT REFERENCES acp_runs (id),
    conversation TEXT,
    at INTEGER NOT NULL,
    json TEXT NOT NULL
  ) STRICT;
  CREATE INDEX acp_events_by_conversation ON acp_events (conversation) WHERE conversation NOT NULL;
  CREATE INDEX acp_events_by_run ON acp_events (run_id);
  CREATE TRIGGER acp_events_never_change BEFORE UPDATE ON acp_events
    BEGIN SELECT RAISE(ABORT, 'acp_events is append only'); END;
  CREATE TRIGGER acp_events_never_go BEFORE DELETE ON acp_events
    BEGIN SELECT RAISE(ABORT, 'acp_events is append only'); END;

  CREATE TABLE acp_delivery_checkpoint (
    conversation TEXT PRIMARY KEY,
    event_seq INTEGER NOT NULL DEFAULT 0,
    outbound TEXT,
    inbound TEXT
  ) STRICT;

  CREATE TABLE acp_idempotency (key TEXT PRIMARY KEY, result TEXT NOT NULL, at INTEGER NOT NULL) STRICT;`,
  // The events of format 2 include `tool_updated`, which a reader of format 1 does not know.
  `ALTER TABLE acp_sessions ADD COLUMN settings TEXT NOT NULL DEFAULT '{}';
  ALTER TABLE acp_sessions ADD COLUMN approved TEXT NOT NULL DEFAULT '[]';
  ALTER TABLE acp_sessions ADD COLUMN adopted INTEGER NOT NULL DEFAULT 0;
  CREATE INDEX acp_events_by_session ON acp_events (session_id);
  DROP TRIGGER acp_events_never_go;
  CREATE TRIGGER acp_events_go_with_their_session BEFORE DELETE ON acp_events
    WHEN old.seq = (SELECT max(seq) FROM acp_events)
      OR NOT EXISTS (SELECT 1 FROM acp_sessions WHERE id = old.session_id AND state = 'closed')
    BEGIN SELECT RAISE(ABORT, 'acp_events is append only'); END;
  ALTER TABLE acp_runs ADD COLUMN question TEXT;
  ALTER TABLE acp_runs ADD COLUMN attachments TEXT NOT NULL DEFAULT '[]';
  CREATE TABLE acp_reports (
    run_id TEXT PRIMARY KEY REFERENCES acp_runs (id) ON DELETE CASCADE,
    session_key TEXT NOT NULL,
    reference TEXT,
    tried_at INTEGER
  ) STRICT;`,
  `-- Format 1 kept what a chat was yet to be told as one list of escaped pieces, and format 2 left such lists in place.
  -- Only the first post can have reached the gateway, so it alone keeps its id and its word joiners.
  WITH pieces AS MATERIALIZED (
    SELECT conversation, value, value ->> 'type' AS type,
      row_number() OVER (PARTITION BY conversation, value ->> 'type' ORDER BY key) AS place
    FROM acp_delivery_checkpoint, json_each(outbound, '$.pieces')
  )
  UPDATE acp_delivery_checkpoint AS point SET outbound = json_patch(outbound, (
    SELECT json_object(
      'pieces', NULL,
      'sending', json(max(json_patch(value, '{"type": null, "kind": "answer"}')) FILTER (WHERE type = 'post' AND place = 1)),
      'backlog', json_group_array(
        json_object('kind', 'answer', 'text', replace(value ->> 'text', char(0x2060), '')) ORDER BY place
      ) FILTER (WHERE type = 'post' AND place > 1),
      'restoring', json(max('true') FILTER (WHERE type = 'restore'))
    ) FROM pieces WHERE conversation = point.conversation
  )) WHERE outbound -> '$.pieces' NOT NULL;

  -- A command's digest names the command's session, so that it is kept for as long as the command's reply.
  UPDATE acp_idempotency AS request SET result = json_object('result', json_object(
    'digest', result ->> 'result',
    'sessionId', (SELECT result ->> '$.result.sessionId' FROM acp_idempotency WHERE key = 'cli:' || substr(request.key, 13))
  )) WHERE key GLOB 'cli-request:*';
  CREATE INDEX acp_idempotency_by_time ON acp_idempotency (at);

  -- An event of no session may be pruned too.
  DROP TRIGGER acp_events_go_with_their_session;
  CREATE TRIGGER acp_events_go_with_their_session BEFORE DELETE ON acp_events
    WHEN old.seq = (SELECT max(seq) FROM acp_events)
      OR EXISTS (SELECT 1 FROM acp_sessions WHERE id = old.session_id AND state != 'closed')
    BEGIN SELECT RAISE(ABORT, 'acp_events is append only'); END;

  ALTER TABLE acp_sessions ADD COLUMN worktree TEXT;
  ALTER TABLE acp_sessions ADD COLUMN began_elsewhere INTEGER NOT NULL DEFAULT 0;`,
];

export const FORMAT = MIGRATIONS.length;

const BUSY_MS = 5_000;

export function openPlaneDatabase(directory: string): Database {
  return new Database(join(directory, "agents.sqlite"), MIGRATIONS, BUSY_MS);
}
