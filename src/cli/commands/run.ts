import { fstatSync } from "node:fs";
import { Failure } from "../../common/errors.ts";
import type { AccessMode } from "../../project/access.ts";
import type { Command } from "../command.ts";
import type { Flags } from "../../common/flags.ts";
import type { Approve, RunFormat } from "../jobs/run.ts";
import { readSchemaFile } from "../run/schema_file.ts";
import { attachmentOf } from "../../terminal/attachments.ts";
import { bridgeSettings } from "../bridge_plan.ts";
import { promptWords } from "../prompt_words.ts";
import { TERMINAL_FLAGS } from "../../settings/bridge_flags.ts";
import { userPath } from "../../settings/files.ts";

const APPROVALS: Approve[] = ["none", "reads", "edits", "all"];
/** To a lent project. What that access would still ask for is refused. */
const ACCESS: Record<Approve, AccessMode> = { none: "guarded", reads: "guarded", edits: "workspace", all: "full" };
const FORMATS: RunFormat[] = ["text", "final", "json"];

/** A flag, the flags that it rules out, and why. */
const CONFLICTS: [flag: string, others: string[], reason: string][] = [
  [
    "detach",
    ["approve", "timeout", "read-only", "ephemeral", "max-cost", "output-schema"],
    "needs claw-acp to stay with the run, and --detach leaves it",
  ],
  ["ephemeral", ["session", "session-label", "continue"], "names a thread to keep, and --ephemeral deletes its own"],
  ["output-schema", ["deliver"], "would post each answer before --output-schema has checked it"],
];

export const command: Command = {
  usage: "run [PROMPT...] [flags]",
  about: "Runs one turn. With no PROMPT, or -, it reads stdin. The answer goes to stdout and progress to stderr.\n" +
    "Exit status: 0 done, 1 the turn failed, 2 usage, 3 gateway unreachable or credentials refused,\n" +
    "124 timed out, 130 interrupted.",
  flags: {
    cwd: { value: "DIR", help: "The working folder (default: the current one)" },
    file: { value: "PATH", help: "Attach a file, or with - the text on stdin. Repeatable" },
    model: { value: "MODEL", help: "The model, as provider/id or just id" },
    thinking: { value: "LEVEL", help: "How hard the model thinks, such as off, low or high" },
    title: { value: "TEXT", help: "Name the thread" },
    timeout: { value: "SECONDS", help: "Abort the run after this long" },
    "max-cost": { value: "USD", help: "Abort the run once it has cost more, or if the gateway reports no cost" },
    format: {
      value: "FORMAT",
      choices: FORMATS,
      help: "text (the default), final: the last message alone, or json: one event a line",
    },
    json: { help: "The same as --format json" },
    "output-schema": { value: "FILE", help: "Print only JSON that fits this JSON Schema, or fail after a second try" },
    "read-only": { help: "Let the agent only read, whatever --approve says. Any other tool stops the run" },
    ephemeral: { help: "Delete the thread afterwards, here and on the gateway" },
    approve: {
      value: "WHAT",
      choices: APPROVALS,
      help: "Requests to approve: none (the default), reads, edits (with --local) or all",
    },
    detach: { help: "Print the thread's id and exit once the gateway has the prompt. The run goes on" },
    ...TERMINAL_FLAGS,
  },
  examples: [
    'claw-acp run "What does this project do?"',
    "cat task.md | claw-acp run --timeout 300 --format json",
    'git diff | claw-acp run --read-only --file - "Review this change"',
    'claw-acp run --output-schema verdict.json --max-cost 0.50 "Is the changelog current?" | jq -e .ok',
    'claw-acp run --local --approve all "Fix the failing test"',
    'claw-acp run --file build.log --approve all "Fix the build"',
    'claw-acp run --detach --deliver telegram:123456789 "Update the dependencies"',
  ],
  operands: Infinity,

  async plan(flags) {
    const prompt = promptOf(flags);
    refuseConflicts(flags);
    const seconds = flags.positiveNumber("timeout");
    const attachStdin = flags.all("file").includes("-");
    if (attachStdin && prompt === "-") {
      throw new Failure("usage", "Stdin cannot be both the prompt and a file.", "Give the prompt as an argument.");
    }
    const attachments = flags.all("file").filter((path) => path !== "-").map((path) => attachmentOf(userPath(path)));
    const schemaPath = flags.text("output-schema");
    const schema = schemaPath === undefined ? undefined : readSchemaFile(userPath(schemaPath));
    const cwd = userPath(flags.text("cwd") ?? ".");
    const approve = APPROVALS.find((each) => each === flags.text("approve")) ?? "none";
    const access = flags.has("read-only") ? "read-only" : ACCESS[approve];
    const { settings, grants, ports, jobs } = await bridgeSettings(flags, { folder: cwd, access });
    const input = {
      settings: { ...settings, readOnly: flags.has("read-only"), ephemeral: flags.has("ephemeral") },
      prompt: prompt === "-" ? undefined : prompt,
      attachments,
      attachStdin,
      ignoresStdin: prompt !== "-" && !attachStdin && !namesStdin(flags) && mayHaveInput(),
      cwd,
      model: flags.text("model"),
      thinking: flags.text("thinking")?.trim().toLowerCase(),
      title: flags.text("title"),
      timeoutMs: seconds && seconds * 1000,
      maxCostUsd: flags.positiveNumber("max-cost"),
      format: formatOf(flags),
      schema,
      approve,
    };
    return [{ name: "run", input, grants, ports }, ...jobs];
  },
};

function promptOf(flags: Flags): string {
  const words = flags.positionals;
  if (words.length > 1 && (words[0] === "-" || words.at(-1) === "-")) {
    throw new Failure("usage", "The prompt is given both as words and as -.", "To attach stdin, write --file -");
  }
  return promptWords(flags) ?? "-";
}

function formatOf(flags: Flags): RunFormat {
  const format = FORMATS.find((each) => each === flags.text("format"));
  if (!flags.has("json")) return format ?? "text";
  if (!format || format === "json") return "json";
  throw new Failure("usage", `--json and --format ${format} each choose a format.`, "Leave out one of them.");
}

function refuseConflicts(flags: Flags): void {
  for (const [flag, others, reason] of CONFLICTS) {
    const other = flags.has(flag) && others.find((name) => flags.has(name));
    if (other) throw new Failure("usage", `--${other} ${reason}.`, "Leave out one of them.");
  }
}

/** As `--token-file /dev/stdin` does. */
const namesStdin = (flags: Flags) => flags.entries().some(([, value]) => /^\/dev\/(stdin|fd\/0)$/.test(value));

/** Stdin is a pipe, or a file with something in it. Only a read could tell more, and that would take from it. */
function mayHaveInput(): boolean {
  try {
    const stdin = fstatSync(0);
    return stdin.isFile() ? stdin.size > 0 : !stdin.isCharacterDevice();
  } catch {
    return false;
  }
}
