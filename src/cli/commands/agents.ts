/** The commands that talk to a running `agents serve`. They reach its state folder and nothing else. */
import { realFolder } from "../../agents/policy/allowlist.ts";
import type { SettingKind } from "../../agents/runtime/runtime.ts";
import type { Args, Order, Verb } from "../../agents/verbs.ts";
import { Failure } from "../../common/errors.ts";
import { onlyFiles } from "../../sandbox/grants.ts";
import type { Flags, FlagTable } from "../../common/flags.ts";
import { userPath } from "../../settings/files.ts";
import { ledgerDirectory, STATE_FLAG } from "../../settings/ledger.ts";
import type { Command, Job } from "../command.ts";

const MODES = ["run", "persistent"] as const;

const READING_FLAGS: FlagTable = { json: { help: "Print JSON" }, ...STATE_FLAG };
const ACTING_FLAGS: FlagTable = {
  key: { value: "KEY", help: "Act once for this key, however often the command is repeated" },
  ...READING_FLAGS,
};
const TASK_FLAGS: FlagTable = {
  wait: { help: "Print the run as it goes, and exit with its status" },
  ...ACTING_FLAGS,
};

const ABOUT_SESSION = "SESSION is a session's id or label.";
const ABOUT_WAITING = "A TASK of - is read from stdin. Exit status: 0 done, 1 failed or cancelled, 2 usage,\n" +
  "3 no server, 130 interrupted. Ctrl-C ends only the waiting.";

function job(flags: Flags, order: Order): Job[] {
  const directory = ledgerDirectory(flags);
  const request = { ...order, key: flags.text("key") ?? crypto.randomUUID() };
  const input = { directory, request, json: flags.has("json"), wait: flags.has("wait") };
  return [{ name: "agents", input, grants: onlyFiles(directory) }];
}

/** The server may not follow a link that lies outside its roots, so these are real paths. */
function foldersOf(flags: Flags): { cwd?: string; currentFolder?: string } {
  if (!flags.has("cwd")) return { currentFolder: realFolder(".") };
  const cwd = userPath(flags.text("cwd")!);
  return { cwd: realFolder(cwd) ?? cwd };
}

function operand(flags: Flags, index: number, name: string): string {
  const word = flags.operand(index, name);
  if (word) return word;
  throw new Failure("usage", `${name} is missing.`, "See this command's --help.");
}

/** A command whose operands are all required. `operands` names them in order, each by the argument that it becomes. */
function commandOf<Name extends Verb>(
  verb: Name,
  operands: { [Field in keyof Args[Name]]: string },
  help: Pick<Command, "about" | "flags" | "examples">,
): Command {
  const named = Object.entries(operands as Record<string, string>);
  return {
    ...help,
    usage: ["agents", verb, ...named.map(([, name]) => name), "[flags]"].join(" "),
    operands: named.length,
    plan(flags) {
      const args = named.map(([field, name], index) => [field, operand(flags, index, name.replace("|", " or "))]);
      return job(flags, { verb, args: Object.fromEntries(args) });
    },
  };
}

export const spawn: Command = {
  usage: "agents spawn [TASK] [flags]",
  about: `Starts a coding agent in a new session, and prints the session's id.\n${ABOUT_WAITING}`,
  flags: {
    agent: { value: "ID", help: "Which agent (default: acp.defaultAgent)" },
    mode: { value: "MODE", choices: MODES, help: "run does one task (the default with a TASK); persistent stays" },
    cwd: {
      value: "DIR",
      help: "Its working folder (default: its cwd in agents.list, this folder if allowed, or the first root)",
    },
    worktree: { help: "Work in a new git worktree of that folder, on a branch of its own" },
    label: { value: "LABEL", help: "A name to use in place of the id" },
    resume: { value: "SESSION", help: "Continue a closed session, by its id or label, or by the agent's own id" },
    ...TASK_FLAGS,
  },
  examples: [
    'claw-acp agents spawn --wait "Fix the failing test"',
    'claw-acp agents spawn --worktree --label dates "Replace the date library"',
    "claw-acp agents spawn --agent claude --label review --cwd ~/src/shop",
    'claw-acp agents spawn --key nightly-0412 --json "Update the dependencies"',
  ],
  operands: 1,
  plan(flags) {
    const task = flags.has("wait") ? operand(flags, 0, "TASK") : flags.operand(0, "TASK");
    const args = {
      task,
      agentId: flags.text("agent"),
      mode: MODES.find((each) => each === flags.text("mode")),
      ...foldersOf(flags),
      label: flags.text("label"),
      resumeSessionId: flags.text("resume"),
      worktree: flags.has("worktree") || undefined,
    };
    return job(flags, { verb: "spawn", args });
  },
};

export const prompt = commandOf("prompt", { session: "SESSION", task: "TASK" }, {
  about: `Queues a task for a persistent session. ${ABOUT_SESSION}\n${ABOUT_WAITING}`,
  flags: TASK_FLAGS,
  examples: ['claw-acp agents prompt review "Now add a test" --wait', "git diff | claw-acp agents prompt review -"],
});

export const steer = commandOf("steer", { session: "SESSION", task: "TEXT" }, {
  about: `Redirects the running task, or queues TEXT as a task if none is running. ${ABOUT_SESSION}\n` +
    "An agent that takes no words while it works is interrupted, and goes on with these. A TEXT of - is read from stdin.",
  flags: TASK_FLAGS,
  examples: ['claw-acp agents steer review "Leave the tests as they are"'],
});

const settingCommand = (kind: SettingKind, what: string, example: string): Command => ({
  usage: `agents ${kind} SESSION [NAME] [flags]`,
  about: `Lists the choices for ${what}, or sets it from the next task on. ${ABOUT_SESSION}`,
  flags: ACTING_FLAGS,
  examples: [`claw-acp agents ${kind} review`, `claw-acp agents ${kind} review ${example}`],
  operands: 2,
  plan(flags) {
    const [args, value] = [{ session: operand(flags, 0, "SESSION"), kind }, flags.operand(1, "NAME")];
    return job(flags, value === undefined ? { verb: "setting", args } : { verb: "choose", args: { ...args, value } });
  },
});

export const model = settingCommand("model", "a session's model", "sonnet");
export const mode = settingCommand("mode", "the agent's own mode", "plan");

export const sessions: Command = {
  usage: "agents sessions [flags]",
  about: "Lists the open sessions, the closed ones, or those that an agent began in its own terminal.",
  flags: {
    closed: { help: "List the closed sessions, which spawn --resume can continue" },
    own: { help: "List those that an agent began in its own terminal, which spawn --resume can continue" },
    agent: { value: "ID", help: "With --own, which agent (default: acp.defaultAgent)" },
    cwd: { value: "DIR", help: "With --own, in which folder (default: as for spawn)" },
    ...READING_FLAGS,
  },
  examples: ["claw-acp agents sessions", "claw-acp agents sessions --json | jq -r '.[].sessionId'"],
  operands: 0,
  plan(flags) {
    const misplaced = (flags.has("own") ? ["closed"] : ["agent", "cwd"]).find((name) => flags.has(name));
    if (misplaced) {
      throw new Failure("usage", `--${misplaced} ${flags.has("own") ? "does not go with" : "needs"} --own.`);
    }
    if (!flags.has("own")) return job(flags, { verb: "status", args: { closed: flags.has("closed") } });
    return job(flags, { verb: "resumable", args: { agentId: flags.text("agent"), ...foldersOf(flags) } });
  },
};

export const status: Command = {
  usage: "agents status [SESSION] [flags]",
  about: `Lists the open sessions, or shows one with its last answer. ${ABOUT_SESSION}`,
  flags: READING_FLAGS,
  examples: ["claw-acp agents status", "claw-acp agents status review --json | jq -r '.[0].lastRun.answer'"],
  operands: 1,
  plan: (flags) => job(flags, { verb: "status", args: { session: flags.operand(0, "SESSION") } }),
};

export const diff = commandOf("diff", { session: "SESSION" }, {
  about: `Prints the diff of a session's last run that changed files. ${ABOUT_SESSION}\n` +
    "The session's folder must be in a git repository.",
  flags: READING_FLAGS,
  examples: ["claw-acp agents diff review", "claw-acp agents diff review > review.diff"],
});

export const undo = commandOf("undo", { session: "SESSION" }, {
  about: `Takes back the changes of a session's last run that changed files. ${ABOUT_SESSION}\n` +
    "It exits with 1 and touches nothing if one of those files has changed since, or a run is under way.",
  flags: ACTING_FLAGS,
  examples: ["claw-acp agents undo review"],
});

export const cancel = commandOf("cancel", { session: "SESSION" }, {
  about: `Cancels a session's running and queued tasks. ${ABOUT_SESSION}`,
  flags: ACTING_FLAGS,
  examples: ["claw-acp agents cancel review"],
});

export const close = commandOf("close", { session: "SESSION" }, {
  about: `Cancels a session's tasks, ends its agent and unbinds it. ${ABOUT_SESSION}\n` +
    "Its worktree, if it has one, is removed only if it is clean. Its branch stays.",
  flags: ACTING_FLAGS,
  examples: ["claw-acp agents close review"],
});

export const bind = commandOf("bind", { session: "SESSION", conversation: "CONVERSATION" }, {
  about: `Gives a conversation to a persistent session. ${ABOUT_SESSION}\n` +
    "CONVERSATION is telegram:CHAT:topic:TOPIC, discord:CHANNEL, or a session key of the gateway.",
  flags: ACTING_FLAGS,
  examples: [
    "claw-acp agents bind review telegram:-100123:topic:7",
    "claw-acp agents bind review discord:123456789012345678",
  ],
});

export const unbind = commandOf("unbind", { bound: "SESSION|CONVERSATION" }, {
  about: "Gives a bound conversation back to the gateway's own agent. The session stays open.",
  flags: ACTING_FLAGS,
  examples: ["claw-acp agents unbind review", "claw-acp agents unbind telegram:-100123:topic:7"],
});

export const doctor = commandOf("doctor", {}, {
  about: "Checks the running server, its agents and its gateway, and says how to mend what fails.",
  flags: READING_FLAGS,
  examples: ["claw-acp agents doctor", "claw-acp agents doctor --json | jq '.checks[] | select(.ok | not)'"],
});
