/** One turn as a real gateway played it: its events, and the rows that it left. `record_turns.ts` writes them. */
export interface Recording {
  version: string;
  name: string;
  events: { event: string; payload: Record<string, unknown> }[];
  rows: Record<string, unknown>[];
}

export function readRecording(version: string, name: string): Recording {
  const text = Deno.readTextFileSync(new URL(`../recordings/${version}/${name}.ndjson`, import.meta.url));
  const lines = text.trim().split("\n").map((line) => JSON.parse(line));
  return { version, name, events: lines.filter(({ event }) => event), rows: lines.flatMap(({ row }) => row ?? []) };
}

/** A recording in the course of being played, under the ids that its prompt gave. */
export class Playback {
  readonly #recording: Recording;
  #played = 0;

  constructor(recording: Recording, readonly sessionKey: string, readonly runId: string) {
    const renamed = JSON.stringify(recording)
      .replaceAll(`agent:main:${recording.name}`, sessionKey)
      .replaceAll(`run-${recording.name}`, runId)
      .replace(/\bcall[0-9a-f]{8}\b/g, (id) => `${id}-${runId}`);
    this.#recording = JSON.parse(renamed);
  }

  get hasEnded(): boolean {
    return this.#past.some(({ payload }) => ["final", "error", "aborted"].includes(payload.state));
  }

  /** Undefined after the last event, which may come later than the ending. */
  next(): Recording["events"][number] | undefined {
    return this.#recording.events[this.#played++];
  }

  /** The rows that the gateway has stored by now. */
  get rows(): Recording["rows"] {
    const { rows, version } = this.#recording;
    if (this.hasEnded) return rows;
    const reached = (phase, id) =>
      this.#past.some(({ payload: { data } }) => data?.toolCallId === id && data.phase === phase && data.name);
    const isStored = ({ role, content, toolCallId }) =>
      role === "user" ||
      (role === "toolResult" ? reached("result", toolCallId) : content.some(({ id }) => id && reached("start", id)));
    const stored = rows.slice(0, rows.findIndex((row) => !isStored(row)));
    // Gateway 2026.6.11 writes nothing of a new session before the model's first message.
    return version === "2026.6.11" && stored.length === 1 ? [] : stored;
  }

  get #past(): Recording["events"] {
    return this.#recording.events.slice(0, this.#played);
  }
}
