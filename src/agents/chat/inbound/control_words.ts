/** `/agent <word> …`, and whether an answer was written after its question. No I/O. */
import { Failure } from "../../../common/errors.ts";
import type { Answer } from "../../plane/pending_permissions.ts";
import type { SettingKind } from "../../runtime/runtime.ts";
import { Arguments, type FlagKinds, unquoted } from "./arguments.ts";

const USAGE = {
  spawn: ["[AGENT] [--cwd DIR] [--thread] [TASK]", "starts an agent here, or in a new thread"],
  prompt: ["TASK", "queues a task"],
  steer: ["TEXT", "redirects the running task"],
  approve: ["[always]", "allows the open request, or all of its kind"],
  deny: ["", "refuses it"],
  status: ["", "shows what the agent is doing"],
  diff: ["", "sends what the last run changed, as a file"],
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
  "`--session ID` after a word names another session. `spawn` also takes `--label NAME` and `--resume SESSION`.",
].join("\n");

export interface Spawn {
  word: "spawn";
  thread: boolean;
  agentId?: string;
  cwd?: string;
  label?: string;
  resumeSessionId?: string;
  task?: string;
}

export type SessionControl =
  & { session?: string }
  & (
    | { word: "status" | "cancel" | "close" }
    | { word: "prompt" | "steer"; text: string }
    | { word: SettingKind; value?: string }
  );

export type Control =
  | Spawn
  | SessionControl
  | { word: "diff"; session?: string }
  | { word: "decide"; answer: Answer }
  | { word: "sessions" | "doctor" | "help" };

const CONTROL = /^\s*\/agent(?:@\w+)?(?:\s+|$)/i;
const SPAWN_FLAGS: FlagKinds = { agent: "value", cwd: "value", label: "value", resume: "value", thread: "switch" };
const SESSION_FLAG: FlagKinds = { session: "value" };

/** Such a message is never passed on as a prompt, whatever follows. */
export function isControl(text: string): boolean {
  return CONTROL.test(text);
}

/** Throws a `Failure` that says what is wrong. `agentIds` tell an agent's name from the first word of a task. */
export function controlOf(text: string, agentIds: readonly string[]): Control {
  const [, typed = "", rest = ""] = text.replace(CONTROL, "").trimEnd().match(/^(\S*)\s*([^]*)$/) ?? [];
  const word = WORDS.find((each) => each === (typed.toLowerCase() || "help"));
  if (!word) throw new Failure("usage", "That is not a control word.", CONTROL_HELP);
  const misused = new Failure("usage", `Write ${usageOf(word)}.`);
  switch (word) {
    case "spawn":
      return spawnOf(rest, agentIds);
    case "approve":
    case "deny":
      if (word === "approve" && rest.toLowerCase() === "always") return { word: "decide", answer: "always" };
      // "/agent approve if it is safe" is no approval.
      if (rest) throw misused;
      return { word: "decide", answer: word === "approve" ? "once" : "deny" };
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
  return {
    word: "spawn",
    thread: flags.has("thread"),
    agentId: named ?? flags.get("agent"),
    cwd: flags.get("cwd"),
    label: flags.get("label"),
    resumeSessionId: flags.get("resume"),
    task: given.rest || undefined,
  };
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
