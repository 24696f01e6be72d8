import assert from "node:assert/strict";
import { Relay } from "../../scripts/chaos/relay.ts";
import { LATEST_GATEWAY, Workbench } from "../../harness/mod.ts";
import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording } from "../../harness/recording.ts";

for (const [client, expected] of [["CodeCompanion.nvim", ["slow", "quick"]], ["other", ["quick", "slow"]]]) {
  Deno.test(`two session/new requests from ${client} are answered ${expected.join(", then ")}`, async () => {
    const server = new RecordedGateway(LATEST_GATEWAY, () => readRecording(LATEST_GATEWAY, "command"));
    await using relay = new Relay((near) => server.accept(near), () => {});
    await using bench = new Workbench();
    const { editor } = await bench.session({ url: relay.url, client });
    const answered = [];
    await Promise.all([
      editor.newSession(bench.project, { _meta: { sessionKey: "agent:main:a" } }).then(() => answered.push("slow")),
      // This one is refused without a call to the gateway.
      editor.newSession("relative").catch(() => answered.push("quick")),
    ]);
    assert.deepEqual(answered, expected);
  });
}
