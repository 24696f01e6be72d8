import assert from "node:assert/strict";
import { Workbench } from "../../harness/mod.ts";
import { AnsweringGateway } from "../support/answering_gateway.ts";

const SCHEMA = { type: "object", required: ["ok"], properties: { ok: { type: "boolean" } } };

Deno.test("run", async (t) => {
  await using gateway = new AnsweringGateway();
  await using bench = new Workbench();
  const connection = ["--url", gateway.url, "--token-file", bench.file("token", "a-token-for-the-test")];
  const schema = ["--output-schema", bench.file("schema.json", JSON.stringify(SCHEMA, null, 2))];

  async function run(answers, ...args) {
    gateway.answers = answers;
    gateway.calls.length = 0;
    const result = await bench.run(["run", ...connection, "--timeout", "20", ...args]);
    return { ...result, sent: gateway.paramsOf("chat.send") };
  }
  const eventsOf = (stdout) => stdout.trim().split("\n").map((line) => JSON.parse(line));
  const typesOf = (stdout) => eventsOf(stdout).map(({ type }) => type).filter((type) => type !== "usage").join(" ");

  await t.step("several words are one prompt, and --json prints events", async () => {
    const { code, stdout, sent } = await run(["Yes."], "is", "it", "--json", "--no-prefix-cwd", "done?");
    assert.deepEqual([code, sent[0].message, typesOf(stdout)], [0, "is it done?", "session text_delta turn_completed"]);
  });

  await t.step("client takes several words too, and an address needs no scheme", async () => {
    gateway.answers = ["Yes."];
    const bare = connection.with(1, gateway.url.replace("ws://", "").replace(/\/$/, ""));
    const { code, stdout } = await bench.run(["client", ...bare, "--no-prefix-cwd", "is", "it", "new?"]);
    assert.deepEqual([code, stdout, gateway.paramsOf("chat.send").at(-1).message], [0, "Yes.\n", "is it new?"]);
  });

  await t.step("--output-schema tells the model the schema, and prints the bare JSON", async () => {
    const answer = 'Here it is:\n```json\n{\n  "ok": true,\n  "id": 12345678901234567890\n}\n```\nBye.';
    const { code, stdout, stderr, sent } = await run([answer], ...schema, "Judge.");
    assert.deepEqual([code, stdout, stderr, sent.length], [0, '{"ok":true,"id":12345678901234567890}\n', "", 1]);
    assert.match(sent[0].message, /Judge\.\n\nYour final message must be one JSON value/);
    assert.ok(sent[0].message.includes(JSON.stringify(SCHEMA)));
  });

  await t.step("it asks once more in the same thread, with the errors", async () => {
    const { code, stdout, stderr, sent } = await run(['{"ok": "yes"}', '{"ok": false}'], ...schema, "-c", "Judge.");
    assert.deepEqual([code, stdout, sent[1].sessionKey], [0, '{"ok":false}\n', sent[0].sessionKey]);
    assert.match(sent[1].message, /rejected:\n- \/ok must be boolean\n/);
    assert.equal(stderr, '{"ok": "yes"}\nThe answer does not fit the schema:\n  /ok must be boolean\n');
  });

  await t.step("a second bad answer gives status 1 and nothing on stdout", async () => {
    const { code, stdout, stderr, sent } = await run(["Fine.", "{}", '{"ok": true}'], ...schema, "Judge.");
    assert.deepEqual([code, stdout, sent.length], [1, "", 2]);
    assert.match(stderr, /has no JSON[^]*required property 'ok'\nclaw-acp: The second answer does not fit/);
  });

  await t.step("with --json, both tries have one ending", async () => {
    const good = await run(["Fine.", '{"ok": true}'], ...schema, "--json", "Judge.");
    assert.equal(typesOf(good.stdout), "session text_delta output_rejected text_delta output turn_completed");
    assert.deepEqual(eventsOf(good.stdout).at(-2), { type: "output", value: { ok: true } });
    const bad = await run(["Fine.", "Fine."], ...schema, "--json", "Judge.");
    assert.equal(typesOf(bad.stdout), "session text_delta output_rejected text_delta output_rejected turn_failed");
    assert.deepEqual([good.code, bad.code], [0, 1]);
  });

  await t.step("a bad schema is refused before the gateway is called", async () => {
    const { code, stdout, stderr } = await run(
      [],
      "--output-schema",
      bench.file("bad.json", '{"type": "bool"}'),
      "Go.",
    );
    assert.deepEqual([code, stdout, gateway.calls], [2, "", []]);
    assert.match(stderr, /^claw-acp: The schema \S+bad\.json is not valid: \/type must be .*"boolean".*\n$/);
  });

  await t.step("--max-cost aborts a run that is past it", async () => {
    const { code, stdout, stderr, sent } = await run(
      [{ usesTool: true, costUsd: 0.6 }],
      "--max-cost",
      "0.5",
      "--json",
      "Go.",
    );
    assert.deepEqual([code, stderr], [1, "claw-acp: Stopped: the run has cost $0.6, and --max-cost is $0.5.\n"]);
    assert.deepEqual(eventsOf(stdout).at(-1), { type: "turn_cancelled", elsewhere: false, overCost: true });
    assert.equal(gateway.paramsOf("chat.abort")[0].runId, sent[0].idempotencyKey);
  });

  await t.step("it leaves out the thread's earlier runs, and counts both tries for a schema", async () => {
    const flags = ["--max-cost", "0.5", ...schema, "-c", "Go."];
    const [good, bad] = [{ text: '{"ok": true}', costUsd: 0.3 }, { text: "No.", costUsd: 0.3 }];
    assert.equal((await run([good], ...flags)).code, 0);
    const { code, stdout, stderr } = await run([bad, good], ...flags);
    assert.deepEqual([code, stdout], [1, ""]);
    assert.match(stderr, /has cost \$0\.6,/);
  });

  await t.step("it stops a run whose cost the gateway does not report", async () => {
    const { code, stderr } = await run([{ usesTool: true, costUsd: 0 }], "--max-cost", "5", "Go.");
    assert.deepEqual([code, gateway.paramsOf("chat.abort").length], [1, 1]);
    assert.match(stderr, /--max-cost cannot hold, since the gateway reports no cost for priced/);
  });
});
