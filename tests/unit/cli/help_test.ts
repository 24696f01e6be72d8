import assert from "node:assert/strict";
import { COMMANDS } from "../../../src/cli/commands/mod.ts";
import { helpOf } from "../../../src/cli/help.ts";
import { UNIVERSAL_FLAGS } from "../../../src/settings/profile.ts";

/** The flags that a command takes, and those that its help lists under each heading. */
async function helpFor(name: string) {
  const { command } = await COMMANDS[name].load();
  const table = { ...command.flags, ...UNIVERSAL_FLAGS };
  const lists = helpOf(command, table, false).split("\n\n").filter((part) => /^(\w+ f|F)lags:\n/.test(part));
  const namesIn = (list) => Array.from(list.matchAll(/^ {2}(?:-\w, )?--(\S+)/gm), ([, flag]) => flag);
  return { table, groups: Object.fromEntries(lists.map((list) => [list.split(":")[0], namesIn(list)])) };
}

Deno.test("every command's help lists each of its flags once", async () => {
  for (const name of Object.keys(COMMANDS)) {
    const { table, groups } = await helpFor(name);
    assert.deepEqual(Object.values(groups).flat().sort(), Object.keys(table).sort(), name);
  }
});

Deno.test("a help has the command's own flags first, and then the shared ones in groups", async () => {
  const { groups } = await helpFor("run");
  assert.deepEqual(Object.keys(groups), [
    "Flags",
    "Session flags",
    "Connection flags",
    "Ledger flags",
    "General flags",
  ]);
  const headingOf = (flag) => Object.keys(groups).find((heading) => groups[heading].includes(flag));
  assert.deepEqual(["approve", "agent", "url", "ledger-dir", "help"].map(headingOf), Object.keys(groups));
});

Deno.test("a flag that a command takes without the rest of its group is its own", async () => {
  assert.deepEqual((await helpFor("login")).groups.Flags, ["local", "no-local", "ledger-dir"]);
});
