import assert from "node:assert/strict";
import { Output } from "../../../src/terminal/output.ts";
import { TurnPrinter } from "../../../src/terminal/turn_printer.ts";

Deno.test("a diff is coloured on a terminal, and plain in a pipe or under NO_COLOR", () => {
  const printed = (isTerminal) => {
    let text = "";
    const writeSync = (bytes) => (text += new TextDecoder().decode(bytes), bytes.length);
    const screen = new Output({ isTerminal: () => isTerminal, writeSync });
    new TurnPrinter(screen, screen).diffs([{ path: "a", oldText: "x\n", newText: "y\n" }]);
    return text;
  };
  const plain = "  @@ a\n  -x\n  +y\n";
  assert.equal(printed(false), plain);
  assert.equal(
    printed(true),
    Deno.noColor ? plain : "\x1b[36m  @@ a\n\x1b[39m\x1b[31m  -x\n\x1b[39m\x1b[32m  +y\n\x1b[39m",
  );
});
