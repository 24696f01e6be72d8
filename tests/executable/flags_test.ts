import assert from "node:assert/strict";
import { COMMANDS } from "../../src/cli/commands/mod.ts";
import { Workbench } from "../../harness/mod.ts";

const MISTAKES = [
  ["--tokn=hunter2", /no flag --tokn\. Did you mean --token\?/],
  ["acp --zzzzzz hunter2", /no flag --zzzzzz\. See "claw-acp --help"/],
  ["--url", /--url needs a value/],
  ["--url --verbose", /--url needs a value/],
  ["--verbose=hunter2", /--verbose takes no value/],
  ["--token a hunter2", /a word too many/],
  ["--provenance all", /off, meta, meta\+receipt/],
  ["--reconnect-grace soon", /--reconnect-grace takes a number/],
  ["--token-file ~/absent", /\/home\/absent: there is no such file/],
  ["--token-file ~", /Cannot read the token file \S+\/home: /],
  ["--token-file /dev/stdin", /it is a system file/],
  ["--token-file /dev/zero", /larger than 2 MiB/],
  ["agents status ", /SESSION is empty/],
  ["agents spawn ", /TASK is empty/],
  ["agents close \t", /SESSION is empty/],
  ["ledger import ", /PATH is empty/],
  ["setup zed --token-file ~/absent", /the token file \S+\/home\/absent: there is no such file/],
  ["setup zed --ca-file ~/absent", /the ca file \S+\/home\/absent: there is no such file/],
  ["--profile", /--profile needs a value/],
  ["--dev acp --profile work ledger list", /--dev and --profile are both given/],
  ["--profile work docter", /Did you mean doctor\?/],
  ["run --url ws://127.0.0.1:1 caf\ufffd", /An argument is not UTF-8/],
  ["docter", /Did you mean doctor\?/],
  ["doctor --jsn", /Did you mean --json\?/],
  ["identity exprot", /Did you mean export\?/],
];
for (const [line, message] of MISTAKES) {
  Deno.test(`claw-acp ${line} exits 2 with one line`, async () => {
    await using bench = new Workbench();
    const { code, stdout, stderr } = await bench.run(line.split(" "));
    assert.deepEqual({ code, stdout }, { code: 2, stdout: "" });
    assert.match(stderr, /^claw-acp: .*\n$/);
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /hunter2/);
  });
}

Deno.test("every command has a help with examples", async () => {
  await using bench = new Workbench();
  for (const name of Object.keys(COMMANDS)) {
    const { code, stdout } = await bench.run([...name.split(" "), "--help"]);
    assert.equal(code, 0, name);
    assert.match(stdout, /^Usage: claw-acp [^]*\nExamples:\n[^]*claw-acp/, name);
  }
});

Deno.test("help before a command's name gives that command's help", async () => {
  await using bench = new Workbench();
  for (const [line, usage] of [["help", "[acp]"], ["help run", "run"], ["help ledger list", "ledger list"]]) {
    const { stdout } = await bench.run(line.split(" "));
    assert.ok(stdout.startsWith(`Usage: claw-acp ${usage} `), line);
  }
});

Deno.test("setup carries a profile into the editor's entry, wherever its flag stands", async () => {
  await using bench = new Workbench();
  const LINES = [
    ["--profile work acp setup zed", ["--profile", "work"]],
    ["acp --profile=work setup zed", ["--profile", "work"]],
    ["setup zed --dev", ["--dev"]],
  ];
  for (const [line, args] of LINES) {
    const { stdout } = await bench.run(line.split(" "));
    assert.deepEqual(Object.values(JSON.parse(stdout).agent_servers)[0].args, args, line);
  }
});

Deno.test("ledger import takes a profile's threads, as those of its gateway", async () => {
  await using bench = new Workbench();
  const update = { sessionUpdate: "user_message_chunk", content: { type: "text", text: "Hello" } };
  const ids = { sessionId: "s1", sessionKey: "agent:main:acp:s1" };
  const events = [{ ...ids, seq: 1, at: 1, update }];
  const s1 = { ...ids, cwd: "/p", complete: true, createdAt: 1, updatedAt: 1, nextSeq: 2, events };
  bench.file("home/.openclaw-work/acp/event-ledger.json", JSON.stringify({ version: 1, sessions: { s1 } }));
  bench.file("home/.openclaw-work/openclaw.json", "{gateway: {port: 7}}");
  assert.equal((await bench.run(["--profile", "work", "ledger", "import"])).code, 0);
  assert.match((await bench.run(["ledger", "list", "--json"])).stdout, /"ws:\/\/127\.0\.0\.1:7"/);
});
