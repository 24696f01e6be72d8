export interface RecordedEvent {
  event: string;
  payload: {
    stream?: string;
    state?: string;
    data?: { toolCallId?: string; phase?: string; name?: string; text?: string };
    [field: string]: unknown;
  };
}

interface RecordedRow {
  role: string;
  content: string | { id?: string; type: string; text?: string }[];
  toolCallId?: string;
  stopReason?: string;
}

/** One turn as a real gateway played it: its events, and the rows that it left. `record_turns.ts` writes them. */
export interface Recording {
  version: string;
  name: string;
  events: RecordedEvent[];
  rows: RecordedRow[];
}

/** What each recording must show, on either gateway: its messages and tool calls, its thoughts, and how it ends. */
export const TRANSCRIPTS: Record<string, { said: string[]; thought?: string[]; endings?: string[] }> = {
  "text": { said: ["Hello,\n\n- a  \n    b\t👩‍👩‍👧 é"] },
  "tools": {
    said: ["Let me look.", "read gave alpha", "read failed", "Let me look.", "exec gave one\ntwo", "All done."],
  },
  "thinking": {
    said: ["First.\n\n- a\n    b", "read gave alpha", "Afterwards."],
    thought: ["Plan it.", "Now answer."],
  },
  "failed-command": { said: ["exec failed", "It failed."] },
  "token-limit": { said: ["cut o"], endings: ["max_tokens"] },
  "directives": { said: ["Sure, done."] },
  "silence": { said: [] },
  "aborted": { said: ["w0 w1 w2"], endings: ["turn_cancelled"] },
  "command": { said: ["Thinking level set to low."] },
};

export function readLines(version: string, name: string) {
  const text = Deno.readTextFileSync(new URL(`./recordings/${version}/${name}.ndjson`, import.meta.url));
  return text.trim().split("\n").map((line) => JSON.parse(line));
}

export function readRecording(version: string, name: string): Recording {
  const lines = readLines(version, name);
  return { version, name, events: lines.filter(({ event }) => event), rows: lines.flatMap(({ row }) => row ?? []) };
}

/** A recording in the course of being played, under the ids and the message that its prompt gave. */
export class Playback {
  readonly #recording: Recording;
  #played = 0;
  #aborted = false;

  constructor(recording: Recording, readonly sessionKey: string, readonly runId: string, message?: string) {
    const renamed = JSON.stringify(recording)
      .replaceAll(`agent:main:${recording.name}`, sessionKey)
      .replaceAll(`run-${recording.name}`, runId)
      .replace(/\bcall[0-9a-f]{8}\b/g, (id) => `${id}-${runId}`);
    this.#recording = JSON.parse(renamed);
    const [prompt] = this.#recording.rows;
    if (prompt && message) prompt.content = message;
  }

  get isRunning(): boolean {
    return !this.#aborted && !this.#hasEnded;
  }

  get aborted(): boolean {
    return this.#aborted;
  }

  abort(): void {
    this.#aborted = true;
  }

  /** Undefined after the last event, which may come later than the ending. */
  next(): RecordedEvent | undefined {
    return this.#aborted ? undefined : this.#recording.events[this.#played++];
  }

  /** The rows that the gateway has stored by now. */
  get rows(): RecordedRow[] {
    const { rows, version } = this.#recording;
    if (this.#hasEnded) return rows;
    const reached = (phase: string, id?: string) =>
      this.#past.some(({ payload: { data } }) => data?.name && data.toolCallId === id && data.phase === phase);
    const isStored = ({ role, content, toolCallId }: RecordedRow) => {
      if (role === "toolResult") return reached("result", toolCallId);
      return role === "user" || (Array.isArray(content) && content.some(({ id }) => id && reached("start", id)));
    };
    const stored = rows.slice(0, rows.findIndex((row) => !isStored(row)));
    // Gateway 2026.6.11 writes nothing of a new session before the model's first message.
    return version === "2026.6.11" && stored.length === 1 ? [] : stored;
  }

  get #hasEnded(): boolean {
    return this.#past.some(({ payload: { state } }) => state === "final" || state === "error" || state === "aborted");
  }

  get #past(): RecordedEvent[] {
    return this.#recording.events.slice(0, this.#played);
  }
}
