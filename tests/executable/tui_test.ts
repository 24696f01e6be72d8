/** A conversation in `client`: its prompts, questions, lists and endings. */
import assert from "node:assert/strict";
import { setTimeout as delay } from "node:timers/promises";
import { until } from "../../harness/mod.ts";
import { READING_MS } from "../../src/terminal/screen/dialog.ts";
import { CTRL_C, CTRL_D, DOWN, ESC, inTerminal, LEFT, text, UP } from "../support/in_terminal.ts";

inTerminal("a paste is one prompt, whole, which can be edited and recalled", async ({ terminal, got }) => {
  await terminal.paste("one\n\ttwo @bed.png\nthre");
  await terminal.type(`${LEFT}e\r`);
  await got(1);
  await terminal.shows("$0.25");
  const long = "é".repeat(100_000);
  await terminal.paste(long);
  await terminal.type("\r");
  await got(2);
  await until(() => !terminal.screen.includes("Working"));
  await terminal.type(`half a line${CTRL_C}${UP}${UP}${UP}\x1b\r`);
  await terminal.shows("␉two");
  assert.deepEqual(await got(2), [{ prompt: [text("one\n\ttwo @bed.png\nthree")] }, { prompt: [text(long)] }]);
});

inTerminal("only a line that is begun after a question answers it", async ({ terminal, got, bench }) => {
  await terminal.type("work go\r");
  await terminal.shows("[>] Edit");
  await terminal.enter("y");
  await terminal.type("y");
  await terminal.shows(/^y *$/m);
  bench.file("project/go", "");
  await terminal.shows(/Allow\? Edit notes.txt\n {2}notes.txt\n +1 {3}one\n +2 - two\n +2 \+ 2\n/);
  await delay(READING_MS);
  await terminal.enter("", "", "yes, but gently");
  await got(4);
  await terminal.type("n\r");
  assert.deepEqual((await got(5)).slice(1), [
    { steer: [text("y")] },
    { steer: [text("y")] },
    { steer: [text("yes, but gently")] },
    { outcome: { outcome: "selected", optionId: "no" } },
  ]);
});

inTerminal("a message waits for an agent that cannot steer, and a cancel gives it back", async ({ terminal, got }) => {
  await terminal.enter("hang", "say later");
  await terminal.shows("Waiting: say later");
  await terminal.type(ESC);
  await terminal.shows(/Cancelled\.[^]*─\nsay later/);
  await terminal.type("\r");
  assert.deepEqual(await got(2), [{ prompt: [text("hang")] }, { prompt: [text("say later")] }]);
}, { env: { AGENT_CANNOT_STEER: "1" } });

inTerminal("a picked thread shows its recent past, and then others' turns and approvals", async ({ terminal, got }) => {
  await terminal.type("/threads\r");
  await terminal.shows("Garden plans");
  await terminal.type("gard\r");
  await terminal.shows(/> From the phone[^]*Allow\?/);
  assert.match(terminal.text, /… \d earlier turns[^]*> Question 4\.\n\nAnswer 4\.\n/);
  assert.doesNotMatch(terminal.text, /Question 2\./);
  await delay(READING_MS);
  await terminal.type(`${DOWN}\r`);
  assert.deepEqual(await got(1), [{ outcome: { outcome: "selected", optionId: "yes" } }]);
});

inTerminal("commands and paths complete, and files are attached", async ({ terminal, got, bench }) => {
  await terminal.type("/mod");
  await terminal.shows("Choose the model");
  await terminal.type("\t\r");
  await terminal.shows("→ small");
  await terminal.type(`${DOWN}\r`);
  await terminal.shows("stub · large");
  await terminal.type("see @../secret.txt \r");
  await terminal.shows(/outside the working folder[^]*─\nsee @/);
  await terminal.type(`${CTRL_C}@team see @plan`);
  await terminal.shows("→ docs/the plan.md");
  await terminal.type("\t");
  await terminal.shows('@"docs/the plan.md"');
  await terminal.type("and @bed.png\r");
  assert.deepEqual((await got(1))[0].prompt, [
    text('@team see @"docs/the plan.md" and @bed.png'),
    { type: "resource", resource: { uri: `file://${bench.project}/docs/the%20plan.md`, text: "Sow in May." } },
    { type: "image", uri: `file://${bench.project}/bed.png`, mimeType: "image/png", data: btoa("png") },
  ]);
});

inTerminal("the command line gives the first prompt, its file and the model", async ({ terminal, got }) => {
  await terminal.shows("Which colour?");
  await delay(READING_MS);
  await terminal.type("2\r");
  await terminal.shows("stub · large · 5k/100k (5%) · $0.25 · connected");
  const [{ prompt }, { form }] = await got(2);
  assert.deepEqual([prompt.map(({ type }) => type), form.content], [["text", "image"], { colour: "blue" }]);
}, { args: ["pick", "--model", "large", "--file", "bed.png"] });

inTerminal("no escape sequence in a text reaches the terminal", async ({ terminal }) => {
  await terminal.paste("\x1b]0;pasted\x07\x9b");
  await terminal.type("say aESC]52;c;eA==ESC\\bESC[8mcCSI2Jd [e](http://f)\r");
  await terminal.shows(/^abc2Jd e \(http:\/\/f\)/m);
  await terminal.type("/model\r");
  await terminal.shows("Type to search");
  await terminal.paste("\x1b]0;pasted\x07none");
  await terminal.shows("Nothing matches");
  for (const sequence of ["\x1b]52", "\x1b]0;", "\x1b[8m", "\x9b"]) assert.ok(!terminal.output.includes(sequence));
});

inTerminal("a draft of wide characters outlasts a window that is narrower than one", async ({ terminal, got }) => {
  await terminal.type("日本語😀");
  await terminal.shows("日本語");
  const written = terminal.output.length;
  await terminal.resize(2, 30);
  await until(() => terminal.output.includes("日", written));
  await terminal.type("\r");
  assert.deepEqual(await got(1), [{ prompt: [text("日本語😀")] }]);
});

const EXITS = [
  ["Ctrl-D", 0, (terminal) => terminal.type(CTRL_D)],
  ["Ctrl-C twice", 130, (terminal) => terminal.type(CTRL_C + CTRL_C)],
  ["SIGTERM", 130, (terminal) => Deno.kill(terminal.pid, "SIGTERM")],
  ["SIGUSR1", 130, (terminal) => Deno.kill(terminal.pid, "SIGUSR1")],
  ["the agent's death", 1, (terminal) => terminal.type("die\r")],
];
for (const [cause, status, end] of EXITS) {
  inTerminal(`the terminal is restored after ${cause}`, async ({ terminal }) => {
    await end(terminal);
    assert.deepEqual(await terminal.ended, { status, isRestored: true });
  });
}

inTerminal("without a gateway it says so, and what was not sent", async ({ terminal }) => {
  assert.deepEqual(await terminal.ended, { status: 3, isRestored: true });
  assert.match(terminal.text, /Not sent: Hello\n+claw-acp: .*127\.0\.0\.1/);
}, { args: ["Hello"], server: false });
