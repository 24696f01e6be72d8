import assert from "node:assert/strict";
import { runtimeFlags } from "../../../scripts/build/runtime_flags.ts";
import { fateOfOrphans } from "../../../src/agents/runtime/orphans.ts";
import { endTree } from "../../../src/common/subprocess.ts";
import { cmdLaunch } from "../../../src/project/command.ts";
import { needsTie, tieDescendants } from "../../../src/sandbox/process_tree.ts";
import { IS_WINDOWS, scriptCommand } from "../../support/system.ts";

for (
  const [os, hasExited, expected] of [
    ["windows", true, []],
    ["windows", false, ["SIGKILL", "root"]],
    ["linux", true, ["SIGTERM", "SIGKILL"]],
  ]
) {
  Deno.test(`on ${os}, a tree whose root ${hasExited ? "has ended" : "runs"} gets [${expected}]`, async () => {
    const sent = [];
    const [signal, killRoot] = [(name) => void sent.push(name), () => sent.push("root")];
    await endTree({ hasExited, exited: Promise.resolve(), signal, killRoot }, os);
    assert.deepEqual(sent, expected);
  });
}

Deno.test("descendants are tied on Windows wherever programs start, unless the user's editor may be one", () => {
  const job = (name, subprocesses) => ({ name, grants: { subprocesses } });
  const plans = [
    [job("agents_serve", true)],
    [job("screen", false), job("screen_bridge", true)],
    [job("screen", true), job("project_commands", true)],
    [job("bridge", false)],
  ];
  assert.deepEqual(plans.map((jobs) => needsTie(jobs, "windows")), [true, true, false, false]);
  assert.equal(needsTie(plans[0], "linux"), false);
  assert.match(fateOfOrphans("windows"), /with the server/);
});

Deno.test("this process joins a job that ends its members when it closes, and a refusal is told", () => {
  const calls = [];
  const kernel = {
    CreateJobObjectW: () => "job",
    GetCurrentProcess: () => "self",
    SetInformationJobObject: (job, kind, limits, size) =>
      calls.push([job, kind, new Uint32Array(limits.buffer)[4], size]),
    AssignProcessToJobObject: (...args) => calls.push(args),
  };
  tieDescendants(kernel);
  assert.deepEqual(calls, [["job", 9, 0x2000, 144], ["job", "self"]]);
  assert.throws(() => tieDescendants({ ...kernel, AssignProcessToJobObject: () => 0 }), /refused a job object/);
});

Deno.test("on Windows, a crash ends a program that runs behind cmd", { ignore: !IS_WINDOWS }, async () => {
  const tree = import.meta.resolve("../../../src/sandbox/process_tree.ts");
  const [program, ...args] = scriptCommand(`
    (await import(${JSON.stringify(tree)})).tieDescendants();
    const stays = "console.log('started'); setTimeout(console.log, 20_000, 'outlived')";
    await new Deno.Command("cmd", { args: ["/d", "/c", Deno.execPath(), "eval", stays] }).spawn().status;`);
  await using parent = new Deno.Command(program, { args, stdout: "piped" }).spawn();
  let printed = "";
  // The pipe ends only when all three have.
  for await (const text of parent.stdout.pipeThrough(new TextDecoderStream())) {
    if ((printed += text) === "started\n") parent.kill("SIGKILL");
  }
  assert.equal(printed, "started\n");
});

Deno.test("the cmd that redirects a command does not parse it, and none runs a part of one", () => {
  const { argv, env } = cmdLaunch('echo (a) b & echo "c"\n', "cmd.exe");
  assert.doesNotMatch(argv.join(" "), /echo/);
  assert.deepEqual(Object.values(env), ['"echo (a) b & echo "c""']);
  assert.throws(() => cmdLaunch("cd build\ndel *", "cmd.exe"), /only the first of the command's lines/);
});

Deno.test("only an unlocked build for Windows starts with every permission", () => {
  const hasAll = (target, lock) => runtimeFlags("compiled", lock, target).includes("--allow-all");
  assert.ok(hasAll("x86_64-pc-windows-msvc"));
  assert.ok(!hasAll("x86_64-pc-windows-msvc", { url: "ws://127.0.0.1:1", ledgerDir: "C:\\ledger" }));
  assert.ok(!hasAll("aarch64-apple-darwin"));
});
