/** `/agent <word> …`, and whether an answer was written after its question. No I/O. */
import { Failure } from "../../../common/errors.ts";
import { CONTROL } from "../../../plugin/inbox/protocol.ts";
import type { Mode } from "../../config/config.ts";
import type { Answer } from "../../plane/pending_permissions.ts";
import type { SettingKind } from "../../runtime/runtime.ts";
import { Arguments, type FlagKinds, unquoted } from "./arguments.ts";

const USAGE = {
  spawn: ["[AGENT] [--cwd DIR] [--thread] [--worktree] [TASK]", "starts an agent here, or in a new thread"],
  resume: ["[N] [AGENT] [--cwd DIR]", "lists the sessions from an agent's own terminal, or goes on with one"],
  prompt: ["TASK", "queues a task"],
  steer: ["TEXT", "redirects the running task"],
  approve: ["[always] [#N]", "allows the open request, or all of its kind"],
  deny: ["[#N] [REASON]", "refuses it, and tells the agent why"],
  answer: ["[#N] TEXT", "answers the agent's question"],
  status: ["", "shows what the agent is doing"],
  diff: ["", "sends what the last run changed, as a file"],
  undo: ["", "takes that back"],
  model: ["[NAME]", "shows or sets the model"],
  mode: ["[NAME]", "shows or sets the agent's mode"],
  cancel: ["", "cancels the running and the queued tasks"],
  close: ["", "ends the session"],
  sessions: ["", "lists the open sessions"],
  doctor: ["", "checks the server"],
  help: ["", "shows this"],
} as const;

type Word = keyof typeof USAGE;

const usageOf = (word: Word) => `\`${`/agent ${word} ${USAGE[word][0]}`.trim()}\``;
const WORDS = Object.keys(USAGE) as Word[];

export const CONTROL_HELP = "`/agent help` lists the control words.";

export const FULL_HELP = [
  ...WORDS.map((word) => `${usageOf(word)} ${USAGE[word][1]}`),
  'A plain "yes" or "no" answers an open request, and "stop" cancels.',
  "`--session ID` after a word names a session other than the latest. `spawn` also takes `--label NAME` and `--resume SESSION`.",
].join("\n");

export interface Spawn {
  word: "spawn";
  /** What it binds. "auto" is this thread, or else a new one where there can be one. */
  binds: "here" | "thread" | "auto" | "nothing";
  mode: Mode;
  worktree?: true;
  agentId?: string;
  cwd?: string;
  label?: string;
  resumeSessionId?: string;
  task?: string;
}

export interface Resume {
  word: "resume";
  /** Its place in the list that the chat was last shown. Without it, a list is wanted. */
  number?: number;
  spawn: Spawn;
}

export type SessionControl =
  & { session?: string }
  & (
    | { word: "status" | "cancel" | "close" }
    | { word: "prompt" | "steer"; text: string }
    | { word: SettingKind; value?: string }
  );

export interface Decision {
  word: "decide";
  answer: Answer | { text: string };
  /** Without it, the answer is for the open request. */
  number?: number;
  reason?: string;
}

export type Control =
  | Spawn
  | Resume
  | SessionControl
  | { word: "diff" | "undo"; session?: string }
  | Decision
  | { word: "sessions" | "doctor" | "help" };

/** The words after `--thread`, `--bind` and `--mode` are those of OpenClaw's `/acp spawn`. */
const THREADS = { "": "thread", auto: "auto", here: "here", off: "nothing" } as const;
const BINDS = { here: "here", off: "nothing" } as const;
const MODES = { persistent: "persistent", session: "persistent", oneshot: "run", run: "run" } as const;

const SPAWN_FLAGS: FlagKinds = {
  agent: "value",
  cwd: "value",
  label: "value",
  resume: "value",
  mode: "value",
  bind: "value",
  worktree: "switch",
  thread: ["auto", "here", "off"],
};
const SESSION_FLAG: FlagKinds = { session: "value" };

/** Such a message is never passed on as a prompt, whatever follows. */
export function isControl(text: string): boolean {
  return CONTROL.test(text);
}

/** Throws a `Failure` that says what is wrong. `agentIds` tell an agent's name from the first word of a task. */
export function controlOf(text: string, agentIds: readonly string[]): Control {
  const [, typed = "", rest = ""] = text.replace(CONTROL, "").trimEnd().match(/^(\S*)\s*([^]*)$/) ?? [];
  const word = WORDS.find((each) => each === (typed.toLowerCase() || "help"));
  // The plugin takes a code that is right before it comes here.
  if (typed.toLowerCase() === "pair") {
    throw new Failure("usage", "That code is wrong or has expired.", "Run `claw-acp agents init --pair`.");
  }
  if (!word) throw new Failure("usage", "That is not a control word.", CONTROL_HELP);
  const misused = new Failure("usage", `Write ${usageOf(word)}.`);
  switch (word) {
    case "spawn":
      return spawnOf(rest, agentIds);
    case "resume": {
      const [, number, others = ""] = rest.match(/^(?:#?(\d+)(?:\s+|$))?([^]*)$/) ?? [];
      const spawn = spawnOf(others, agentIds);
      if (!number && spawn.task) throw misused;
      return { word, number: number ? +number : undefined, spawn };
    }
    case "approve": {
      const [whole, before, number, after] = rest.match(/^(always)?\s*(?:#(\d+))?\s*(always)?$/i) ?? [];
      // "/agent approve if it is safe" is no approval.
      if (whole === undefined) throw misused;
      return { word: "decide", answer: before || after ? "always" : "once", number: number ? +number : undefined };
    }
    case "deny":
    case "answer": {
      const [, digits, text] = rest.match(/^(?:#(\d+)(?:\s+|$))?([^]*)$/) ?? [];
      const number = digits ? +digits : undefined;
      if (word === "deny") return { word: "decide", answer: "deny", number, reason: text || undefined };
      if (!text) throw misused;
      return { word: "decide", answer: { text }, number };
    }
    case "sessions":
    case "doctor":
    case "help":
      return { word };
  }
  const { flags, rest: operand } = new Arguments(rest, SESSION_FLAG);
  const session = flags.get("session");
  switch (word) {
    case "prompt":
    case "steer":
      if (!operand) throw misused;
      return { word, session, text: operand };
    case "model":
    case "mode":
      return { word, session, value: unquoted(operand) || undefined };
    default:
      if (session && operand) throw misused;
      return { word, session: session ?? (unquoted(operand) || undefined) };
  }
}

function spawnOf(text: string, agentIds: readonly string[]): Spawn {
  const given = new Arguments(text, SPAWN_FLAGS);
  const { flags } = given;
  // A lone name is more often a mistyped agent than a task.
  const isAgent = (word: string, isAlone: boolean) =>
    agentIds.includes(word.toLowerCase()) || (isAlone && /^[\w-]+$/.test(word));
  const named = flags.has("agent") ? undefined : given.takeIf(isAgent);
  if (named && flags.has("agent")) throw new Failure("usage", "Two agents are named.");
  const mode = chosen(flags, "mode", MODES) ?? "persistent";
  const wanted = [chosen(flags, "thread", THREADS), chosen(flags, "bind", BINDS)].filter((each) => each !== undefined);
  const [binds = wanted[0], another] = new Set(wanted.filter((each) => each !== "nothing"));
  if (another) throw new Failure("usage", "--thread and --bind name different places.", "Leave one out.");
  return {
    word: "spawn",
    binds: binds ?? (mode === "run" ? "nothing" : "here"),
    mode,
    worktree: flags.has("worktree") || undefined,
    agentId: named ?? flags.get("agent"),
    cwd: flags.get("cwd"),
    label: flags.get("label"),
    resumeSessionId: flags.get("resume"),
    task: given.rest || undefined,
  };
}

/** What the word after a flag stands for, if the flag is given. */
function chosen<Meaning>(
  flags: Map<string, string>,
  flag: string,
  words: Record<string, Meaning>,
): Meaning | undefined {
  const word = flags.get(flag)?.toLowerCase();
  if (word === undefined) return undefined;
  if (Object.hasOwn(words, word)) return words[word];
  throw new Failure("usage", `--${flag} takes ${Object.keys(words).join(", ")}.`);
}

export interface Moment {
  messageId?: string;
  at: number;
}

/** Telegram and Discord number a chat's messages in order, which no clock can upset. */
export function isLater(answer: Moment, question: Moment): boolean {
  const [later, earlier] = [answer, question].map(({ messageId = "" }) =>
    /^\d+$/.test(messageId) ? BigInt(messageId) : undefined
  );
  return later !== undefined && earlier !== undefined ? later > earlier : answer.at > question.at;
}
