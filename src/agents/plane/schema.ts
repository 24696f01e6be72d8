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
];

const BUSY_MS = 5_000;

export function openPlaneDatabase(directory: string): Database {
  return new Database(join(directory, "agents.sqlite"), MIGRATIONS, BUSY_MS);
}
