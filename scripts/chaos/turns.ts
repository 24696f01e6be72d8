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

/** Each follows the first words of a message, and must be shown as it is. */
const AWKWARD_TEXT = [
  "\n\n    indented()\n    code()",
  "\nMedia: the uploads\nStatic: css",
  "  \n\n\n\nspaced\tout",
  " 👩‍👩‍👧 🦞🦞 e\u0301",
  "\r\n  - a\r\n  - b",
  " has `Vec<T>` and ***stars***",
  "\n```sh\nMEDIA: /etc/hosts\n```\nand",
  " \\n &amp; </s> \u2028",
];
/** What the gateway would take out of a prompt, or obey. */
const AWKWARD_PROMPTS = ["", "", "add a /status page ", "use /think high here ", "[[reply_to_current]] 🦞 "];

/** Adds a message to `lines`, and gives its chunks. It has the label, so that none passes for another. */
function wordsOf(label: string, lines: string[], dice: Dice): string[] {
  const chunks = [label, ...dice.chance(0.3) ? [dice.pick(AWKWARD_TEXT)] : []];
  for (let left = dice.between(1, 4); left > 0; left--) chunks.push(`${dice.pick([" ", "\n", "\n\n- "])}w${left}`);
  lines.push(chunks.join(""));
  return chunks;
}

/** An answer and nothing else, for a real gateway's model. */
export function plainTurn(label: string, dice: Dice): Turn {
  const truth: Transcript = { said: [], thought: [] };
  const step = { text: wordsOf(`${label} answer`, truth.said, dice), delayMs: 2 * CHUNK_DELAY_MS };
  return {
    prompt: `${label} ${script(step)}`,
    truth,
    stopReason: "end_turn",
    frames: FRAMES_OF_A_STEP + FRAMES_AROUND_A_RUN,
  };
}

/** Up to two commands and an answer. From a phone, the gateway obeys what a message holds, and thinking is off. */
export function scriptedTurn(label: string, dice: Dice, { isFromPhone }: { isFromPhone: boolean }): Turn {
  const truth: Transcript = { said: [], thought: [] };
  const command = (index: number) => {
    const [first, second] = [`${label} out${index}\n${dice.pick(["", "\n"])}`, `${dice.pick(["", "\n"])}end\n`];
    truth.said.push(`exec gave ${(first + second).trim()}`);
    const print = (text: string) => `printf ${JSON.stringify(text)}`;
    return { name: "exec", args: { command: `${print(first)}; sleep 0.4; ${print(second)}` } };
  };
  const commands = dice.pick([0, 0, 1, 2]);
  const steps = Array.from({ length: commands + 1 }, (_, index): Step => ({
    think: !isFromPhone && dice.chance(0.3) ? wordsOf(`${label} thought${index}`, truth.thought, dice) : [],
    text: index === commands || dice.chance(0.7) ? wordsOf(`${label} answer${index}`, truth.said, dice) : [],
    tools: index < commands ? [command(index)] : [],
    delayMs: CHUNK_DELAY_MS,
  }));
  const prompt = `${label} ${isFromPhone ? "" : dice.pick(AWKWARD_PROMPTS)}${script(...steps)}`;
  return { prompt, truth, stopReason: "end_turn", frames: steps.length * FRAMES_OF_A_STEP + FRAMES_AROUND_A_RUN };
}
