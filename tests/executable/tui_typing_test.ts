/** What the keys of `client` do. */
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { until } from "../../harness/mod.ts";
import { READING_MS } from "../../src/terminal/screen/dialog.ts";
import { CTRL_C, CTRL_D, ESC, inTerminal, text, UP } from "../support/in_terminal.ts";

const [CTRL_G, CTRL_R] = ["\x07", "\x12"];
const chosen = (optionId) => ({ outcome: { outcome: "selected", optionId } });

inTerminal("the history lasts across starts, and Ctrl-R searches it", async ({ terminal, got, start }) => {
  await terminal.enter("say medlar", "say quince");
  await got(2);
  await terminal.type(CTRL_D);
  await terminal.ended;
  await using again = start();
  await again.shows("connected");
  await again.type(UP);
  await again.shows("say quince");
  await again.type(`${CTRL_R}medl`);
  await again.enter("", "");
  assert.deepEqual((await got(3))[2], { prompt: [text("say medlar")] });
});

inTerminal("Ctrl-G gives the draft and the keyboard to $EDITOR", async ({ terminal, got }) => {
  await terminal.type(`say a${CTRL_G}`);
  await terminal.shows("Add:");
  await terminal.enter("b");
  await terminal.shows(/─\nsay a␉b/);
  await terminal.type("\r");
  assert.deepEqual(await got(1), [{ prompt: [text("say a\tb")] }]);
}, { env: { EDITOR: `sh -c 'echo Add:; read more; printf "\\t%s\\r\\n" "$more" >> "$0"'` } });

inTerminal("!command runs here, Esc stops it, and the next prompt has its output", async ({ terminal, got }) => {
  const run = async (command) => {
    await terminal.type(`!${command}`);
    await terminal.shows(`\n!${command}`);
    await terminal.enter("");
  };
  await run("echo private");
  await terminal.shows("Ctrl-C drops it");
  await terminal.type(CTRL_C);
  await run("echo begun; sleep 600");
  await terminal.shows("  begun");
  await terminal.type(ESC);
  await terminal.shows("Stopped.");
  await run("ls docs; printenv OPENCLAW_GATEWAY_TOKEN; exit 3");
  await terminal.shows(/the plan.md\n.*status 3[^]*Attached to the next prompt: 1/);
  await terminal.paste("!important is ignored");
  await terminal.type("\r");
  const [{ prompt: [words, { resource }] }] = await got(1);
  assert.deepEqual(words, text("!important is ignored"));
  assert.equal(resource.text, "$ ls docs; printenv OPENCLAW_GATEWAY_TOKEN; exit 3\nthe plan.md\n[Exit status: 3]");
}, { env: { OPENCLAW_GATEWAY_TOKEN: "a-secret-token" } });

inTerminal("Tab queues a message, where Enter steers", async ({ terminal, got, bench }) => {
  await terminal.enter("work go", "now");
  await terminal.type("say later\t");
  await terminal.shows("Waiting: say later");
  bench.file("project/go", "");
  await terminal.shows("Allow?");
  await delay(READING_MS);
  await terminal.type("1");
  assert.deepEqual((await got(4)).slice(1), [{ steer: [text("now")] }, chosen("yes"), { prompt: [text("say later")] }]);
});

inTerminal(
  "a text that begins with a digit answers nothing, and a reason denies and is sent",
  async ({ terminal, got }) => {
    await terminal.type("work .\r");
    await terminal.shows("Allow?");
    await delay(READING_MS);
    await terminal.enter("1. think first", "No, use pytest");
    const expected = [{ steer: [text("1. think first")] }, { steer: [text("No, use pytest")] }, chosen("no")];
    assert.deepEqual((await got(4)).slice(1), expected);
  },
);

inTerminal("one Ctrl-C only asks for another, also on a Cyrillic layout", async ({ terminal, got }) => {
  const cyrillicCtrlC = "\x1b[1089::99;5u";
  assert.ok(terminal.output.includes("\x1b[>5u"));
  await terminal.type(CTRL_C);
  await terminal.shows("Press Ctrl-C again");
  await terminal.enter("say still here");
  await got(1);
  await terminal.shows("$0.25");
  await terminal.type(cyrillicCtrlC);
  await terminal.shows("Press Ctrl-C again");
  await terminal.type(cyrillicCtrlC);
  assert.equal((await terminal.ended).status, 130);
});

inTerminal("a paste without brackets is one prompt", async ({ terminal, got }) => {
  const pasted = `one\r\ttwo @bed.png\r${"three\r".repeat(2_000)}`;
  await terminal.type(pasted);
  await terminal.shows("[paste");
  await terminal.enter("");
  assert.deepEqual(await got(1), [{ prompt: [text(pasted.replaceAll("\r", "\n").trim())] }]);
});

inTerminal("/help is our own, and a mistyped command needs a second Enter", async ({ terminal, got }) => {
  await terminal.enter("/help");
  await until(() => /Ctrl-O +Expand[^]*\/copy/.test(terminal.text));
  await terminal.enter("/hlep");
  await terminal.shows("Did you mean /help?");
  await terminal.type(CTRL_C);
  await terminal.enter("/руды");
  await terminal.shows("/руды is not a known");
  await terminal.type(CTRL_C);
  await terminal.enter("/usr/bin is a path", "/frob it", "");
  assert.deepEqual(await got(2), [{ prompt: [text("/usr/bin is a path")] }, { prompt: [text("/frob it")] }]);
});
