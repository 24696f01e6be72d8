/** The turns that a chaos run asks for, each with the truth about what it must show. */
import { readRecording, TRANSCRIPTS } from "../../harness/recording.ts";
import { script, type Step } from "../../harness/script.ts";
import type { Dice } from "../../harness/dice.ts";
import type { Transcript } from "./transcript.ts";

export interface Turn {
  /** No two turns of a run have the same. */
  prompt: string;
  truth: Transcript;
  stopReason: string;
  /** About how many frames it takes when nothing goes wrong. */
  frames: number;
}

/** The calls before and after a run. */
const FRAMES_AROUND_A_RUN = 10;
const FRAMES_OF_A_STEP = 16;
/** Longer than either gateway's throttle, so that each chunk makes a frame. */
const CHUNK_DELAY_MS = 160;

export const recordingNamedIn = (prompt: string): string => prompt.match(/ plays ([\w-]+)$/)![1]!;

export function recordedTurn(label: string, version: string, dice: Dice): Turn {
  const [name, { said, thought = [], endings: [ending = "end_turn"] = [] }] = dice.pick(Object.entries(TRANSCRIPTS));
  return {
    prompt: `${label} plays ${name}`,
    truth: { said, thought },
    stopReason: ending === "turn_cancelled" ? "cancelled" : ending,
    frames: readRecording(version, name).events.length + FRAMES_AROUND_A_RUN,
  };
}

/** Up to two commands and an answer, for a real gateway's model. Each text has the label, so none passes for another. */
export function scriptedTurn(label: string, dice: Dice): Turn {
  const truth: Transcript = { said: [], thought: [] };
  const words = (topic: string, lines: string[]) => {
    const chunks = [`${label} ${topic}`];
    for (let left = dice.between(1, 4); left > 0; left--) chunks.push(`${dice.pick([" ", "\n", "\n\n- "])}w${left}`);
    lines.push(chunks.join(""));
    return chunks;
  };
  const command = (index: number) => {
    const [first, second] = [`${label} out${index}\n${dice.pick(["", "\n"])}`, `${dice.pick(["", "\n"])}end\n`];
    truth.said.push(`exec gave ${(first + second).trim()}`);
    const print = (text: string) => `printf ${JSON.stringify(text)}`;
    return { name: "exec", args: { command: `${print(first)}; sleep 0.4; ${print(second)}` } };
  };
  const commands = dice.between(0, 2);
  const steps = Array.from({ length: commands + 1 }, (_, index): Step => ({
    think: dice.chance(0.3) ? words(`thought${index}`, truth.thought) : [],
    text: index === commands || dice.chance(0.7) ? words(`answer${index}`, truth.said) : [],
    tools: index < commands ? [command(index)] : [],
    delayMs: CHUNK_DELAY_MS,
  }));
  const frames = steps.length * FRAMES_OF_A_STEP + FRAMES_AROUND_A_RUN;
  return { prompt: `${label} ${script(...steps)}`, truth, stopReason: "end_turn", frames };
}
