import FakeTimers from "@sinonjs/fake-timers";
import assert from "node:assert/strict";
import { BURST_MS, Bursts, PASTE } from "../../../../src/terminal/screen/bursts.ts";

const PAUSE = null;
const pasted = (text) => PASTE.start + text + PASTE.end;

const CASES = [
  ["typed lines stay keys", ["a\r", PAUSE, "b", "\r", "\r"], "a\rb\r\r"],
  ["lines in one read are a paste", ["a\rb\r", PAUSE, "\r"], `${pasted("a\rb\r")}\r`],
  ["so are lines that come a character at a time", [..."a\rb\rc"], `a${pasted("\rb\rc")}`],
  ["a tab within text is no key", ["a\tb", PAUSE, "\t"], `${pasted("a\tb")}\t`],
  ["a command is not run by its own line break", ["!rm a\r"], pasted("!rm a\r")],
  ["a control key ends the wait", ["a\r", "\x03", "b"], "a\r\x03b"],
  ["a paste with brackets is left alone, however it is split", ["\x1b[20", "0~a", "\rb", "\x1b[201~"], pasted("a\rb")],
];
for (const [rule, reads, expected] of CASES) {
  Deno.test(`Bursts: ${rule}`, () => {
    const clock = FakeTimers.install({ toFake: ["setTimeout", "clearTimeout"] });
    let input = "";
    const bursts = new Bursts((text) => input += text);
    for (const read of [...reads, PAUSE]) read === PAUSE ? clock.tick(BURST_MS) : bursts.add(read);
    clock.uninstall();
    assert.equal(input, expected);
  });
}
