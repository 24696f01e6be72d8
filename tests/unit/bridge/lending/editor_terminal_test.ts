import assert from "node:assert/strict";
import * as fc from "fast-check";
import { EditorTerminal } from "../../../../src/bridge/lending/editor_terminal.ts";
import { fakeEditor, testIn } from "./fake_editor.ts";

function run(editor, request, { signal = new AbortController().signal, onTerminal = () => {} } = {}) {
  return new EditorTerminal(editor, ["GATEWAY_SECRET"]).run({ timeoutMs: 600_000, ...request }, { onTerminal }, signal);
}

const steps = (calls) => calls.map((method) => method.replace("terminal/", "")).join(" ");

for (const [kind, startup] of [["directly", ""], ["through a shell", "export GATEWAY_SECRET=again"]]) {
  testIn(`a command arrives exactly, and without the secrets, when started ${kind}`, {}, async (cwd) => {
    const { editor } = fakeEditor({ startup });
    const text = fc.string({ unit: fc.constantFrom(..."'\"`$\\!*; (é#") });
    const check = async (line) => {
      const command = `cat <<'END'\n${line}\nEND\necho "[$GATEWAY_SECRET]" >&2; exit 3`;
      const end = { output: `${line}\n[]\n`, exit: { code: 3, signal: null }, timedOut: false };
      assert.deepEqual(await run(editor, { command, cwd }), end);
    };
    await fc.assert(fc.asyncProperty(text, check), { seed: 22, numRuns: 10 });
  });
}

testIn("a timeout kills the terminal, reads it and releases it", {}, async (cwd) => {
  const { editor, calls } = fakeEditor();
  assert.equal((await run(editor, { command: "sleep 600", cwd, timeoutMs: 20 })).timedOut, true);
  assert.equal(steps(calls), "create wait_for_exit kill output release");
});

testIn("a cancel kills and releases it", {}, async (cwd) => {
  const [{ editor, calls }, cancel] = [fakeEditor(), new AbortController()];
  const watching = { signal: cancel.signal, onTerminal: () => cancel.abort() };
  await assert.rejects(run(editor, { command: "sleep 600", cwd }, watching), { name: "AbortError" });
  assert.equal(steps(calls), "create wait_for_exit kill release");
});

testIn("a cancel does not wait for a terminal that is still being made, which is released later", {}, async (cwd) => {
  const [allowed, released, cancel] = [Promise.withResolvers(), Promise.withResolvers(), new AbortController()];
  const handlers = {
    "terminal/create": (params, usual) => allowed.promise.then(() => usual(params)),
    "terminal/release": (params, usual) => usual(params).then(released.resolve),
  };
  const { editor, calls } = fakeEditor({ handlers });
  const running = run(editor, { command: "sleep 600", cwd }, { signal: cancel.signal });
  cancel.abort();
  await assert.rejects(running, { name: "AbortError" });
  allowed.resolve();
  await released.promise;
  assert.equal(steps(calls), "create kill release");
});

testIn("a terminal is released though the wait and the kill fail", {}, async (cwd) => {
  const fail = () => Promise.reject(new Error("Broken"));
  const { editor, calls } = fakeEditor({ handlers: { "terminal/wait_for_exit": fail, "terminal/kill": fail } });
  await assert.rejects(run(editor, { command: "true", cwd }), /terminal failed: Broken/);
  assert.equal(steps(calls), "create wait_for_exit kill release");
});

testIn("an editor without a terminal is not asked for one", {}, async (cwd) => {
  const { editor, calls } = fakeEditor({ capabilities: {} });
  await assert.rejects(run(editor, { command: "true", cwd }), /--local/);
  assert.deepEqual(calls, []);
});
