import { Failure } from "../../common/errors.ts";
import type { Command } from "../command.ts";
import type { Approve } from "../jobs/run.ts";
import { attachmentOf } from "../settings/attachments.ts";
import { bridgeSettings, TERMINAL_FLAGS } from "../settings/bridge.ts";
import { userPath } from "../settings/files.ts";

const APPROVALS: Approve[] = ["none", "reads", "all"];

export const command: Command = {
  usage: "run [PROMPT] [flags]",
  about: "Runs one turn. With no PROMPT, or -, it reads stdin. The answer goes to stdout and progress to stderr.\n" +
    "Exit status: 0 done, 1 the turn failed, 2 usage, 3 gateway unreachable or credentials refused,\n" +
    "124 timed out, 130 interrupted.",
  flags: {
    cwd: { value: "DIR", help: "The working folder (default: the current one)" },
    file: { value: "PATH", help: "Attach a file, or with - the text on stdin. Repeatable" },
    model: { value: "MODEL", help: "The model, as provider/id or just id" },
    timeout: { value: "SECONDS", help: "Abort the run after this long" },
    format: { value: "FORMAT", choices: ["text", "json"], help: "text (the default), or json: one event a line" },
    approve: { value: "WHAT", choices: APPROVALS, help: "Requests to approve: none (the default), reads or all" },
    detach: { help: "Print the thread's id and exit once the gateway has the prompt. The run goes on" },
    ...TERMINAL_FLAGS,
  },
  examples: [
    'claw-acp run "What does this project do?"',
    "cat task.md | claw-acp run --timeout 300 --format json",
    'git diff | claw-acp run --file - "Review this change"',
    'claw-acp run --file build.log --approve all "Fix the build"',
    'claw-acp run --detach --deliver telegram:123456789 "Update the dependencies"',
  ],
  operands: 1,

  async plan(flags) {
    const [prompt = "-"] = flags.positionals;
    const needsPresence = flags.has("detach") && ["approve", "timeout"].find((name) => flags.has(name));
    if (needsPresence) {
      const reason = `--${needsPresence} needs claw-acp to stay with the run, and --detach leaves it.`;
      throw new Failure("usage", reason, "Leave out one of them.");
    }
    const seconds = flags.positiveNumber("timeout");
    const attachStdin = flags.all("file").includes("-");
    if (attachStdin && prompt === "-") {
      throw new Failure("usage", "Stdin cannot be both the prompt and a file.", "Give the prompt as an argument.");
    }
    const attachments = flags.all("file").filter((path) => path !== "-").map((path) => attachmentOf(userPath(path)));
    const { settings, grants } = await bridgeSettings(flags);
    const input = {
      settings,
      prompt: prompt === "-" ? undefined : prompt,
      attachments,
      attachStdin,
      cwd: userPath(flags.text("cwd") ?? "."),
      model: flags.text("model"),
      timeoutMs: seconds && seconds * 1000,
      json: flags.text("format") === "json",
      approve: APPROVALS.find((each) => each === flags.text("approve")) ?? "none",
    };
    return [{ name: "run", input, grants }];
  },
};
