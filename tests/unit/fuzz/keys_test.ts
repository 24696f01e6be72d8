/** What is typed and pasted into the screen of `client`. */
import assert from "node:assert/strict";
import { stripTerminalSequences, visibleWidth } from "@earendil-works/pi-tui";
import { install } from "@sinonjs/fake-timers";
import * as fc from "fast-check";
import { Workbench } from "../../../harness/mod.ts";
import { BURST_MS, Bursts, PASTE } from "../../../src/terminal/screen/bursts.ts";
import { intentOf } from "../../../src/terminal/screen/commands.ts";
import { Composer, textOfDraft } from "../../../src/terminal/screen/composer.ts";
import { cases, textOf } from "./damage.ts";

const LETTERS = [...'a !@/"漢😀\u0301'];
const TUI = { terminal: { rows: 24 }, requestRender() {} };

Deno.test("fuzz: however input is cut and timed, all of it is passed on in order", () => {
  const clock = install({ toFake: ["setTimeout", "clearTimeout"] });
  using _ = { [Symbol.dispose]: () => clock.uninstall() };
  const unbracketed = (text) => text.replaceAll(PASTE.start, "").replaceAll(PASTE.end, "");
  const holds = (reads) => {
    let input = "";
    const bursts = new Bursts((text) => input += text);
    for (const [text, waitMs] of [...reads, ["", BURST_MS]]) text && bursts.add(text), clock.tick(waitMs);
    assert.equal(unbracketed(input), unbracketed(reads.map(([text]) => text).join("")));
  };
  const text = textOf([...LETTERS, "\r", "\n", "\t", "\x03", "\x1b[A", PASTE.start, PASTE.end], 4);
  return fc.assert(fc.property(fc.array(fc.tuple(text, fc.nat(2 * BURST_MS))), holds), cases(300));
});

Deno.test("fuzz: any keys leave a draft that fits the screen, and pasted lines are never a command", async () => {
  await using bench = new Workbench();
  const open = () => new Composer(TUI, { folder: bench.project, commands: () => [] });
  const paste = (text) => PASTE.start + text + PASTE.end;
  const passage = textOf([...LETTERS, "\n", "\t"]);
  const moves = [
    "\x1b[A",
    "\x1b[B",
    "\x1b[C",
    "\x1b[D",
    "\x1b[3~",
    "\x1b\r",
    "\x1bb",
    ..."\r\x7f\x01\x0b\x15\x17\x19\x1f",
  ];
  const keys = fc.array(fc.oneof(fc.constantFrom(...LETTERS, ...moves), passage.map(paste)));
  const holds = (keys, width, pasted) => {
    const composer = open();
    for (const key of keys) composer.handleInput(key);
    for (const line of composer.render(width)) assert.ok(visibleWidth(line) <= width, stripTerminalSequences(line));
    assert.doesNotMatch(textOfDraft(composer.getExpandedText()), /[^\P{Cc}\n\t]|\p{Cs}/u);
    composer.setText("");
    composer.handleInput(paste(pasted));
    assert.notEqual(intentOf(composer.getExpandedText().trim(), { known: [], hasShell: true }).is, "shell");
    composer.setText("");
  };
  await fc.assert(fc.property(keys, fc.integer({ min: 8, max: 30 }), passage, holds), cases(100));
});
