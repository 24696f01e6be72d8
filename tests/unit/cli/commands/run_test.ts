import assert from "node:assert/strict";
import { command } from "../../../../src/cli/commands/run.ts";
import { Flags } from "../../../../src/common/flags.ts";

const REFUSED = [
  [["--detach", "--approve", "all"], /--approve needs claw-acp to stay/],
  [["--detach", "--timeout", "5"], /--timeout needs claw-acp to stay/],
  [["--detach", "--read-only"], /--read-only needs claw-acp to stay/],
  [["--detach", "--ephemeral"], /--ephemeral needs claw-acp to stay/],
  [["--detach", "--max-cost", "1"], /--max-cost needs claw-acp to stay/],
  [["--detach", "--output-schema", "s.json"], /--output-schema needs claw-acp to stay/],
  [["--output-schema", "s.json", "--deliver", "telegram:1"], /--deliver would post each answer before/],
  [["--max-cost", "0"], /--max-cost takes a number above zero/],
  [["--json", "--format", "final"], /each choose a format/],
  [["--file", import.meta.filename, import.meta.filename], /is a file, and would be sent as a word/],
  [["-"], /both as words and as -/],
  [["--ephemeral", "--continue"], /--continue names a thread to keep/],
  [["--ephemeral", "--session", "nightly"], /--session names a thread to keep/],
  [["--deliver", "telegram"], /Write CHANNEL:TO/],
  [["--deliver", "telegram:1", "--deliver", "telegram:2"], /takes one chat/],
];

for (const [args, message] of REFUSED) {
  Deno.test(`run: ${args.join(" ")} is a usage error`, async () => {
    const flags = new Flags(["Go.", "--url", "ws://127.0.0.1:1", ...args], command.flags, "");
    await assert.rejects(command.plan(flags), { kind: "usage", message });
  });
}
