import assert from "node:assert/strict";
import { Relay } from "../../scripts/chaos/relay.ts";
import { LATEST_GATEWAY, Workbench } from "../../harness/mod.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording } from "../../harness/recording.ts";

Deno.test("run makes its session before it has the gateway's lists, and asks for no commands", async () => {
  const server = new RecordedGateway(LATEST_GATEWAY, () => readRecording(LATEST_GATEWAY, "command"));
  const [calls, heldLists, made] = [[], [], Promise.withResolvers()];
  server.onCall = (method, moment) => {
    if (moment === "replying") calls.push(method);
    if (method === "sessions.create") made.resolve();
    if (method === "chat.send") setTimeout(() => play());
  };
  const play = () => server.advance() && play();
  await using relay = new Relay((near) => {
    const wire = server.accept(near);
    const send = (text) => {
      const { method } = JSON.parse(text);
      if (!/^(agents|models)\.list$/.test(method)) return wire.send(text);
      heldLists.push(method);
      made.promise.then(() => wire.send(text));
    };
    return { ...wire, send };
  }, () => {});
  await using bench = new Workbench();
  const connection = ["--url", relay.url, "--token-file", bench.file("token", "a-token-for-the-test")];
  const { code, stderr } = await bench.run(["run", ...connection, "--timeout", "20", "Hello."]);
  assert.equal(code, 0, stderr);
  assert.deepEqual(heldLists.toSorted(), ["agents.list", "models.list"]);
  assert.deepEqual(
    calls.filter((method) => /^(sessions\.create|agents\.list|commands\.list|chat\.send)$/.test(method)),
    ["sessions.create", "agents.list", "chat.send"],
  );
});
