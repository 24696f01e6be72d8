import assert from "node:assert/strict";
import * as fc from "fast-check";
import { pause } from "../../../src/common/waiting.ts";
import { CommandOutput } from "../../../src/project/command.ts";
import { runCommand, shellName, watchGroup } from "../../../src/project/shell.ts";
import { needs } from "../../support/system.ts";

const ENVIRONMENT = { PATH: Deno.env.get("PATH"), GIVEN: "yes" };
const test = (name, fn) => Deno.test(name, needs("POSIX shell"), fn);

function run(command, { onOutput = () => {}, signal = new AbortController().signal, env = ENVIRONMENT, ...rest } = {}) {
  return runCommand({ command, cwd: import.meta.dirname, timeoutMs: 600_000, ...rest }, env, {
    onProgress: onOutput,
    signal,
  });
}

async function untilGone(pid) {
  while (/^\s*[^Z\s]/.test((await run(`ps -o stat= -p ${pid}`)).output)) await pause(20);
}

const COMMANDS = [
  ["keeps the order of both streams", "echo 1; echo 2 >&2; echo 3", "1\n2\n3\n"],
  ["gives the status", "exit 3", "", { code: 3, signal: null }],
  ["gives the signal", "kill -TERM $$", "", { code: null, signal: "SIGTERM" }],
  ["has no input", "cat; test -p /dev/stdin || echo none", "none\n"],
  ["takes bash's syntax", "[[ a == a ]] && echo {1,2} # note", "1 2\n"],
  ["passes only the given environment", 'echo "$GIVEN $HOME $GIT_PAGER"', "yes  cat\n"],
  ["joins a character that comes in halves", "printf '\\303'; sleep 0.1; printf '\\251'", "é"],
  ["drops escape codes and redrawn lines", "printf '\\033[31m1%%\\r2%%\\033[0m\\r\\n\\a'", "2%\n"],
];
for (const [rule, command, output, exit = { code: 0, signal: null }] of COMMANDS) {
  test(`runCommand() ${rule}`, async () => assert.deepEqual(await run(command), { output, exit, timedOut: false }));
}

test("runCommand() reports a syntax error, and a missing folder", async () => {
  assert.match((await run("if")).output, /syntax error/);
  await assert.rejects(run("true", { cwd: `${import.meta.dirname}/missing` }), { name: "Failure" });
});

test("without bash, the shell is sh", async () => {
  const env = { PATH: import.meta.dirname };
  assert.deepEqual([shellName(ENVIRONMENT), shellName(env)], ["bash", "sh"]);
  assert.equal((await run("echo $0", { env })).output, "/bin/sh\n");
});

test("a cancel ends the children too, even those that ignore it", async () => {
  const cancel = new AbortController();
  let pid;
  const onOutput = (text) => cancel.abort(new Error(`cancelled ${pid = Number(text)}`));
  await assert.rejects(
    run("trap '' TERM; sleep 600 & echo $!; wait", { onOutput, signal: cancel.signal }),
    /cancelled/,
  );
  await untilGone(pid);
});

test("a timeout ends the command", async () => {
  const { timedOut, exit } = await run("sleep 600", { timeoutMs: 50 });
  assert.deepEqual([timedOut, exit.signal], [true, "SIGTERM"]);
});

test("a background child does not hold up the end", async () => {
  const { output, exit } = await run("sleep 600 & echo $!");
  Deno.kill(parseInt(output));
  assert.match(output, /background process is still running/);
  assert.equal(exit.code, 0);
});

test("a flood is bounded, live and in the result", async () => {
  let live = "";
  const { output } = await run("awk 'BEGIN { while (n < 1000000) print ++n }'", { onOutput: (text) => live += text });
  assert.match(output, /^1\n2\n[^]*\n\[The middle .*\]\n\d{6}\n[^]*\n1000000\n$/);
  assert.ok(output.length < 30_200 && live.length < 1_000_200);
  assert.match(live.slice(-100), /too long to show/);
});

test("commands run and end in a worker that may only run programs and read variables", async () => {
  const source = `import { runCommand, shellName } from "${import.meta.resolve("../../../src/project/shell.ts")}";
    const env = ${JSON.stringify(ENVIRONMENT)};
    const run = (request) => runCommand({ cwd: "/", timeoutMs: 600_000, ...request }, env, { onProgress() {}, signal: new AbortController().signal });
    const [{ output }, { timedOut }] = [await run({ command: "pwd" }), await run({ command: "sleep 600", timeoutMs: 50 })];
    postMessage([shellName(env), output, timedOut, Deno.permissions.querySync({ name: "read" }).state === "granted"]);`;
  const deno = { permissions: { run: true, env: true } };
  const worker = new Worker(`data:text/javascript,${encodeURIComponent(source)}`, { type: "module", deno });
  const { data } = await new Promise((resolve) => worker.onmessage = resolve);
  worker.terminate();
  assert.deepEqual(data, ["bash", "/\n", true, false]);
});

Deno.test("CommandOutput is bounded, well formed and free of controls", () => {
  const piece = fc.tuple(fc.constantFrom("a", "😀", "\n", "\r", "\x1b[1m", "\x1b", "line\n"), fc.nat(40_000));
  const check = (pieces) => {
    const output = new CommandOutput();
    for (const [text, count] of pieces) output.add(text.repeat(count));
    const { text } = output;
    assert.ok(text.length < 30_200 && text.isWellFormed() && !/[^\P{Cc}\n]/u.test(text));
  };
  return fc.assert(fc.property(fc.array(piece), check), { seed: 22, numRuns: 30 });
});

test("what a command leaves running is ended with its thread", async () => {
  const { output, leftover } = await run("(trap '' TERM; exec sleep 600) >/dev/null 2>&1 & echo $!");
  await watchGroup(leftover, AbortSignal.abort());
  await untilGone(output.trim());
});
