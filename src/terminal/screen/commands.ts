/** The screen's own commands and keys, and what a typed line asks for. No I/O. */
import { didYouMean } from "../../common/suggest.ts";
import { commandIn } from "../controller.ts";
import { bold, dim, plain, wrapped } from "./theme.ts";

/** With an argument, each of these names is the agent's. */
export const OWN_COMMANDS = {
  threads: "Open another thread, or a new one",
  model: "Choose the model",
  agent: "Choose the agent",
  permissions: "Choose the permission mode",
  options: "Change any option of the thread",
  copy: "Copy the last answer",
  help: "List the keys and commands",
  exit: "End claw-acp",
};

const KEYS = {
  "Enter": "Send. During a turn, steer it",
  "Tab": "Complete. During a turn, queue the message for its end",
  "Alt-Enter": "Add a line",
  "↑ ↓": "Recall earlier prompts",
  "Ctrl-R": "Search earlier prompts",
  "Ctrl-G": "Write the prompt in $EDITOR",
  "Ctrl-O": "Expand the latest output, diff or thinking, then the one before",
  "Esc": "Leave a list, decline a question, or stop the turn",
  "Ctrl-C": "Clear the input, or stop the turn. Twice, end claw-acp",
  "Ctrl-D": "End claw-acp",
  "@path": "Attach a file",
  "!command": "Run it here, and attach its output to the next prompt",
};

export const NEEDS_PROGRAMS = "needs --local, since this client may not start programs.";

export type Intent =
  | { is: "exit" }
  | { is: "own"; name: Exclude<keyof typeof OWN_COMMANDS, "exit"> }
  | { is: "shell"; command: string }
  /** With `doubt`, it is sent only at a second Enter. */
  | { is: "message"; doubt?: string };

export function intentOf(draft: string, { known, hasShell }: { known: string[]; hasShell: boolean }): Intent {
  if (/^\/?(exit|quit)$/i.test(draft)) return { is: "exit" };
  const command = /^!\s*(\S.*)/s.exec(draft)?.[1];
  if (command) return hasShell ? { is: "shell", command } : { is: "message", doubt: `!command ${NEEDS_PROGRAMS}` };
  // A command that was typed on another layout is a mistyped one too.
  const name = commandIn(draft) ?? /^\/(\p{L}+)(?=\s|$)/u.exec(draft)?.[1];
  if (name && isOwn(name) && name !== "exit" && draft.length === name.length + 1) return { is: "own", name };
  if (!name || known.some((each) => each.toLowerCase() === name)) return { is: "message" };
  if (isOwn(name)) return { is: "message", doubt: `/${name} takes no argument here.` };
  const hint = didYouMean(`/${name}`, [...Object.keys(OWN_COMMANDS), ...known].map((each) => `/${each}`));
  return { is: "message", doubt: `/${name} is not a known command. ${hint ?? "/help lists them."}` };
}

export const isOwn = (name: string): name is keyof typeof OWN_COMMANDS => Object.hasOwn(OWN_COMMANDS, name);

export function helpLines(width: number): string[] {
  const rows = (table: Record<string, string>, mark = "") =>
    Object.entries(table).flatMap(([name, text]) => wrapped(text, width, plain, `  ${mark}${name}`.padEnd(16)));
  const rest = wrapped("Type / to see the agent's commands too.", width, dim);
  return [bold("Keys"), ...rows(KEYS), bold("Commands"), ...rows(OWN_COMMANDS, "/"), ...rest];
}
