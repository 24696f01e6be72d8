/** What people type or keep by hand: addresses, an editor's arguments, mentioned files and the prompts' history. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { Workbench } from "../../../harness/mod.ts";
import { isFailure } from "../../../src/common/errors.ts";
import { percentDecoded } from "../../../src/common/percent.ts";
import { exactCopyOf } from "../../../src/gateway/sessions/exact_copies.ts";
import { checkPlainText, parseAddress, withScheme } from "../../../src/settings/address.ts";
import { wordedFlags } from "../../../src/settings/setup/former_flags.ts";
import { History } from "../../../src/terminal/screen/history.ts";
import { cases, damagedText, oddText, textOf } from "./damage.ts";

Deno.test("fuzz: a typed address is one host or is refused unquoted, and only a private one falls back to plain text", () => {
  const typed = damagedText(["10.0.0.2:18789", "[fd00::1]:1", "far.test:8443", "https://u:SECRET@far.test/a#SECRET"]);
  const holds = (text) => {
    const { first, plain } = withScheme(text);
    if (plain) checkPlainText(parseAddress(plain, "It"), false);
    try {
      const { protocol, hostname, username, password, hash } = parseAddress(first, "It");
      assert.match(`${protocol}${hostname}`, /^wss?:[\w.:[\]-]+$/);
      assert.equal(username + password + hash, "");
    } catch (error) {
      if (!isFailure(error, "usage")) throw error;
      assert.doesNotMatch(error.message, /SECRET/);
    }
  };
  return fc.assert(fc.property(typed, holds), cases(500));
});

Deno.test("fuzz: an editor's former arguments are worded without their secrets, in any order", () => {
  const argument = fc.constantFrom(
    ["--token", "SECRET"],
    ["--gateway-password=SECRET"],
    ["--header", "X-Key: SECRET"],
    ["--url", "wss://u:SECRET@far.test/?key=SECRET#SECRET"],
    ["--unknown", "SECRET"],
    ["--unknown"],
    ["SECRET"],
    ["--session", "agent:main:main"],
    ["-v"],
    ["acp"],
    ["--"],
  );
  const holds = (given) => assert.doesNotMatch(wordedFlags(given.flat()), /SECRET/);
  return fc.assert(fc.property(fc.array(argument, { maxLength: 5 }), holds), cases(500));
});

Deno.test("fuzz: a URI's escapes are decoded once, and a stray percent sign stands", () => {
  const holds = (name, stray) => assert.equal(percentDecoded(encodeURIComponent(name) + stray), name + stray);
  const name = fc.oneof(textOf([..."%25aé😀/ "]), oddText.map((text) => text.toWellFormed()));
  return fc.assert(fc.property(name, fc.constantFrom("", "%", "%.txt", "%zz", " %ff"), holds), cases(200));
});

Deno.test("fuzz: a mentioned line that may be masked is in the exact copy, or the user is warned", () => {
  const filler = fc.oneof(oddText, fc.constant("a ".repeat(6_000)), fc.constant(`secret: ${"b ".repeat(14_000)}`));
  const lines = fc.array(filler, { maxLength: 6 });
  const holds = (before, after) => {
    const line = 'password = "hunter2"';
    const text = [...before, line, ...after].join("\n");
    const { content, warning } = exactCopyOf({ name: "a.txt", text }, text);
    const copy = new TextDecoder().decode(Uint8Array.fromBase64(content));
    assert.ok(copy.length < 60_000 && (copy.includes(line) || warning));
  };
  return fc.assert(fc.property(lines, lines, holds), cases(30));
});

Deno.test("fuzz: a damaged history gives only harmless drafts, and keeps the next one", async () => {
  await using bench = new Workbench();
  const open = () => new History(bench.home, [], (error) => assert.ifError(error));
  const holds = (text) => {
    bench.file("home/history.jsonl", text);
    open().add("The next one");
    assert.equal(open().drafts.at(-1), "The next one");
    for (const draft of open().drafts) assert.doesNotMatch(draft, /[^\P{Cc}\n\t]/u);
  };
  await fc.assert(
    fc.property(damagedText(['"One"\n"\\u001b[2JTwo\\nlines"\n7\n{"a": 1}\n"Last"\n']), holds),
    cases(100),
  );
});
