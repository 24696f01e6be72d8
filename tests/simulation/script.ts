/** What the model of the gateway is to do for one prompt, drawn at random. */
import type { Dice } from "../../harness/dice.ts";

export interface Text {
  stored: string;
  /** What a reader should be left with, on a release that keeps indentation. */
  shown: string;
  /** Each state of the stream. */
  streamed: string[];
  /** What the gateway puts in place of the stream's last state. */
  rewritten?: string;
  /** The states that follow that, where it was the start of a second try. */
  resumed?: string[];
  /** After each state, in place of a time at random. */
  pauseMs?: number;
}

export interface Tool {
  id: string;
  name: "read" | "exec" | "sessions_spawn" | "project_edit" | "project_run";
  /** Of a subagent, its answer. */
  output: string;
  fails?: boolean;
  needsApproval?: boolean;
  /** What the parent says of a subagent's outcome. */
  report?: Text;
}

export interface Message {
  thought?: Text;
  text?: Text;
  tools?: Tool[];
}

export interface Script {
  messages: Message[];
  finish: "stop" | "length" | "error" | "silence" | "command";
}

export const textOf = (...streamed: string[]): Text => ({ stored: streamed.at(-1), shown: streamed.at(-1), streamed });

/** As real gateways spell each. `tag` makes it unlike any other text. */
const AWKWARD: ((tag: string) => Partial<Text> & { last?: string })[] = [
  (tag) => ({ shown: `    first(${tag})\n    second()`, stored: `    first(${tag})\n    second()\n` }),
  (tag) => ({ shown: `Settings ${tag}:\nMedia: the uploads\nStatic: css` }),
  (tag) => ({ shown: `a ${tag}\n\nb\n\nb\n\nc`, rewritten: `a ${tag}\n\nb\n\nc` }),
  (tag) => ({ shown: `x  \n\n\n\ny\t ${tag}`, stored: `x  \n\n\n\ny\t ${tag}  \n` }),
  (tag) => ({ shown: `👩‍👩‍👧 ${tag} 🦞🦞 é` }),
  (tag) => ({ shown: `- ${tag}\r\n  - b`, stored: `\n\n  - ${tag}\r\n  - b\r\n` }),
  (tag) => ({ shown: `Sure ${tag}\nb`, stored: `[[reply_to_current]] Sure ${tag}\nMEDIA: /tmp/none.png\nb` }),
  (tag) => ({ shown: `done ${tag}`, stored: `done ${tag} NO_REPLY`, last: `done ${tag} NO_REPLY` }),
  (tag) => ({ shown: `Use \`<think>\` and ***${tag}*** here` }),
];

function drawText(dice: Dice, { shown, stored = shown, rewritten, last }: ReturnType<typeof AWKWARD[0]>): Text {
  // A cut may fall within a surrogate pair.
  const cuts = Array.from({ length: dice.between(0, 2) }, () => dice.between(1, shown.length)).sort((a, b) => a - b);
  const states = [...cuts.map((cut) => shown.slice(0, cut).trimEnd()), shown, last];
  return { shown, stored, rewritten, streamed: [...new Set(states.filter(Boolean))] };
}

export const saying = (text: string): Script => ({ messages: [{ text: textOf(text) }], finish: "stop" });

/** The same, with edits and commands on the user's machine in place of the gateway's own tools. */
export function inProject({ messages, finish }: Script): Script {
  const lent = ({ id, name, output }: Tool): Tool =>
    name === "exec" ? { id, name: "project_run", output } : { id, name: "project_edit", output: `Changed ${id}.txt.` };
  const toolsOf = ({ tools }: Message) => tools?.map((tool) => tool.report ? tool : lent(tool));
  return { messages: messages.map((message) => ({ ...message, tools: toolsOf(message) })), finish };
}

/** A plain script needs no one's approval, spawns no subagent, and ends well. */
export function drawScript(
  dice: Dice,
  turnId: string,
  { isPlain = false, mayBeCommand = !isPlain, maySpawn = !isPlain } = {},
): Script {
  if (mayBeCommand && dice.chance(0.06)) return { ...saying(`Set by ${turnId}.`), finish: "command" };
  let count = 0;
  const tag = () => `${turnId}.${++count}`;
  const words = (start: string) => drawText(dice, { shown: `${start} ${tag()} and so on.` });
  const messages: Message[] = [];
  const message = (): Message => {
    const repeated = dice.chance(0.15) ? messages.at(-1)?.text : undefined;
    const text = repeated ?? (dice.chance(0.4) ? drawText(dice, dice.pick(AWKWARD)(tag())) : words("Words"));
    return { text, thought: dice.chance(0.25) ? words("Thought") : undefined };
  };
  const tool = (): Tool => {
    const id = `call-${tag()}`;
    const name = maySpawn && dice.chance(0.1) ? "sessions_spawn" : dice.pick(["read", "exec"] as const);
    const report = () => dice.pick([words("Report"), textOf("Task 1"), textOf("Task 1", "Task 12 failed.")]);
    if (name === "sessions_spawn") return { id, name, output: `Found ${id}.`, report: report() };
    const needsApproval = !isPlain && name === "exec" && dice.chance(0.35);
    return { id, name, output: `one\ntwo ${id}`, fails: dice.chance(0.15), needsApproval };
  };
  for (let steps = dice.pick([0, 0, 1, 1, 2, 3]); steps > 0; steps--) {
    const tools = Array.from({ length: dice.pick([1, 1, 1, 2, 3]) }, tool);
    messages.push({ ...message(), ...dice.chance(0.25) && { text: undefined }, tools });
  }
  const hasSubagent = messages.some(({ tools }) => tools.some(({ report }) => report));
  const finish = isPlain || hasSubagent || dice.chance(0.8)
    ? "stop"
    : dice.pick(["length", "error", "silence"] as const);
  return { messages: [...messages, finish === "error" || finish === "silence" ? {} : message()], finish };
}
