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
  /** Its calls to a lent project, in order. */
  lent?: LentCall[];
  /** The truth if a restart cuts it off in one of those. Each ends with words that the model says only then. */
  resumptions?: Transcript[];
}

export interface LentCall {
  tool: "project_edit" | "project_run";
  /** The line that it adds to one of `LENT_FILES`, each time that it is made. No two calls have the same. */
  mark: string;
  isAllowed: boolean;
}

export const LENT_FILES = { project_edit: "edited.txt", project_run: "appended.txt" };
/** Each of `LENT_FILES` begins as this line. An edit puts its mark before it, so it would fit a second time. */
export const ANCHOR = "anchor";
/** The user refuses a call whose mark has this word. */
export const UNWANTED = "unwanted";

/** Whose commands and files a turn uses. */
export type Tools = "gateway" | "lent" | "none";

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

/** Up to three calls and an answer. From a phone, the gateway obeys what a message holds, and thinking is off. */
export function scriptedTurn(label: string, dice: Dice, options: { isFromPhone: boolean; tools: Tools }): Turn {
  const { isFromPhone, tools } = options;
  const truth: Transcript = { said: [], thought: [] };
  const lent: LentCall[] = [];
  const printing = (index: number) => {
    const [first, second] = [`${label} out${index}\n${dice.pick(["", "\n"])}`, `${dice.pick(["", "\n"])}end\n`];
    const print = (text: string) => `printf ${JSON.stringify(text)}`;
    return { command: `${print(first)}; sleep 0.4; ${print(second)}`, output: (first + second).trim() };
  };
  const gatewayCall = (index: number) => {
    const { command, output } = printing(index);
    truth.said.push(`exec gave ${output}`);
    return { name: "exec", args: { command } };
  };
  const lentCall = (index: number) => {
    const tool = dice.pick(["project_edit", "project_run"] as const);
    const isAllowed = tool === "project_edit" || dice.chance(0.8);
    const [path, mark] = [LENT_FILES[tool], `${label} ${isAllowed ? "wanted" : UNWANTED}${index}`];
    const { command, output } = printing(index);
    const [args, result] = tool === "project_edit"
      ? [{ path, old_text: ANCHOR, new_text: `${mark}\n${ANCHOR}` }, `Changed ${path}.`]
      : [{ command: `echo ${mark} >> ${path}; ${command}` }, output];
    lent.push({ tool, mark, isAllowed });
    truth.said.push(isAllowed ? `${tool} gave ${result}` : `${tool} failed`);
    return { name: tool, args };
  };
  const calls = dice.pick({ gateway: [0, 0, 1, 2], lent: [1, 1, 2, 3], none: [0] }[tools]);
  const resumptions: Transcript[] = [];
  const steps = Array.from({ length: calls + 1 }, (_, index): Step => {
    const think = !isFromPhone && dice.chance(0.3) ? wordsOf(`${label} thought${index}`, truth.thought, dice) : [];
    const text = index === calls || dice.chance(0.7) ? wordsOf(`${label} answer${index}`, truth.said, dice) : [];
    const step = { think, text, delayMs: CHUNK_DELAY_MS };
    if (index === calls) return step;
    if (tools === "gateway") return { ...step, tools: [gatewayCall(index)] };
    // A draining gateway refuses a lent call's result, so the run cannot finish before the restart.
    const [call, ifResumed] = [lentCall(index), `${label} resumed${index}`];
    resumptions.push({ said: [...truth.said, ifResumed], thought: [...truth.thought] });
    return { ...step, tools: [call], ifResumed };
  });
  const prompt = `${label} ${isFromPhone ? "" : dice.pick(AWKWARD_PROMPTS)}${script(...steps)}`;
  const frames = steps.length * FRAMES_OF_A_STEP + FRAMES_AROUND_A_RUN;
  return { prompt, truth, stopReason: "end_turn", frames, lent, resumptions };
}
