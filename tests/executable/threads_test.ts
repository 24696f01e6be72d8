import assert from "node:assert/strict";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { Workbench } from "../../harness/mod.ts";
import { PseudoTerminal } from "../../harness/pseudo_terminal.ts";
import { EXECUTABLE } from "../../scripts/project.ts";
import { AnsweringGateway } from "../support/answering_gateway.ts";

const TOKEN = "a-token-for-the-test";

Deno.test("sessions lists 50 threads in a terminal, all on a pipe, and as many as --limit says", async () => {
  await using gateway = new AnsweringGateway();
  await using bench = new Workbench();
  const args = ["sessions", "--url", gateway.url, "--token-file", bench.file("token", TOKEN)];
  for (let n = 1; n <= 60; n++) gateway.sessions.set(n, { key: `agent:main:s${n}`, label: `Job ${n}`, updatedAt: n });
  const jobsIn = (text) => text.match(/Job \d+/g);

  const two = await bench.run([...args, "--limit", "2", "--json"]);
  assert.deepEqual(JSON.parse(two.stdout).map(({ title }) => title), ["Job 60", "Job 59"]);
  assert.match(two.stderr, /older threads.*--limit all/);
  assert.deepEqual(gateway.paramsOf("sessions.list").map(({ limit }) => limit), [3]);
  for (const limit of [[], ["--limit", "60"], ["--limit", "all"]]) {
    const { stdout, stderr } = await bench.run([...args, ...limit]);
    assert.deepEqual([jobsIn(stdout).length, stderr], [60, ""]);
  }
  assert.equal((await bench.run([...args, "--limit", "2.5"])).code, 2);

  const env = { PATH: "/usr/bin:/bin", HOME: bench.home, XDG_CACHE_HOME: userCacheFolder() };
  await using terminal = new PseudoTerminal([EXECUTABLE, ...args], { cwd: bench.project, env });
  await terminal.ended;
  assert.equal(jobsIn(terminal.output).length, 50);
});

Deno.test("ledger export with a gateway", async (t) => {
  await using bench = new Workbench();
  await using open = new AsyncDisposableStack();
  const gateway = open.use(new AnsweringGateway());
  const connection = ["--url", gateway.url, "--token-file", bench.file("token", TOKEN)];
  const cli = (...args) => bench.run([...args, ...connection]);
  const bodyOf = ({ stdout }) => stdout.slice(stdout.indexOf("## User")).trim().split("\n\n").join(" | ");
  const [FIRST, SECOND] = [
    "## User | Plant it | ## Agent | Planted with ***.",
    "## User | Water it | ## Agent | Watered.",
  ];
  gateway.store("agent:main:trees", "Plant it", `Planted with ${TOKEN}.`);

  await t.step("gives a thread that only the gateway has, by any name, and stores nothing", async () => {
    const [{ id, key }] = JSON.parse((await cli("sessions", "--json")).stdout);
    for (const name of [id.slice(0, 8), key, "trees"]) assert.equal(bodyOf(await cli("ledger", "export", name)), FIRST);
    const { title, cwd, complete, turns } = JSON.parse((await cli("ledger", "export", id, "--json")).stdout);
    assert.deepEqual([title, cwd, complete], ["Plant it", "/workspace", true]);
    assert.equal(
      turns[0].events.map(({ type }) => type).join(" "),
      "turn_started prompt_stored text_delta turn_completed",
    );
    assert.equal((await bench.run(["ledger", "list", "--json"])).stdout, "[]\n");
  });

  await t.step("adds the turns that the ledger lacks, unless it is --offline", async () => {
    gateway.answers = ["Watered."];
    await cli("run", "--session", "trees", "Water it");
    assert.equal(bodyOf(await cli("ledger", "export", "trees")), `${FIRST} | ${SECOND}`);
    gateway.calls.length = 0;
    assert.deepEqual([bodyOf(await cli("ledger", "export", "trees", "--offline")), gateway.calls], [SECOND, []]);
  });

  await t.step("says that neither has a thread", async () => {
    const { code, stdout, stderr } = await cli("ledger", "export", "deadbeef");
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /no thread "deadbeef", nor has the gateway/);
  });

  await t.step("gives the ledger's copy while the gateway is away, and says so", async () => {
    await open.disposeAsync();
    const stored = await cli("ledger", "export", "trees");
    assert.deepEqual([stored.code, bodyOf(stored)], [0, SECOND]);
    assert.match(stored.stderr, /Cannot reach.*as this machine's ledger has it/);
    assert.equal((await cli("ledger", "export", "deadbeef")).code, 3);
  });
});
