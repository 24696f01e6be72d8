import assert from "node:assert/strict";
import { rpcFailure } from "../../../../harness/mod.ts";
import { ENDLESS, type Scene } from "./scene.ts";

const MIB = 2 ** 20;
const image = (bytes: number) => ({ type: "image" as const, mimeType: "image/png", data: "AAAA".repeat(bytes / 3) });

export async function badInputSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  // None of this depends on the gateway's version.
  if (scene.isOldest) return;
  const { bench, plain, gateway } = scene;

  await t.step("with the gateway down, a request names its address, and a retry works once it is up", async () => {
    const line = await bench.line();
    line.cut();
    await using editor = bench.editor({ url: line.url });
    const { authMethods } = await editor.initialize();
    const { message } = await rpcFailure(editor.newSession(bench.project));
    assert.ok(message.includes(line.url), message);
    line.restore();
    await editor.request("authenticate", { methodId: authMethods?.[0]?.id });
    assert.ok(await editor.newSession(bench.project));
  });

  await t.step("a wrong secret asks for a login, and is not repeated", async () => {
    await using editor = bench.editor({ auth: ["--token", "not-the-token"], home: "stranger" });
    await editor.initialize();
    const { code, message } = await rpcFailure(editor.newSession(bench.project));
    assert.equal(code, -32000);
    assert.match(message, /token/);
    assert.doesNotMatch(message + editor.stderr, /not-the-token/);
  });

  await t.step("an oversized prompt is refused with its size and the limit, and others go on", async () => {
    const [bystander, thread] = [await scene.open(), await scene.open()];
    const running = bystander.play(ENDLESS);
    await plain.until(() => bystander.answer);
    const modelCalls = gateway.modelRequests.length;
    const cases = [
      ["x".repeat(2 * MIB + 1), /2097153 bytes.* 2097152 bytes/],
      [[image(9 * MIB)], /9437184 bytes.* 6291456 bytes/],
      [Array(4).fill(image(5.25 * MIB)), /\d{8} bytes.* 26214400 bytes/],
      [[image(27 * MIB)], /\d{8} bytes.* 33554432 bytes/],
    ] as const;
    for (const [prompt, expected] of cases) {
      const { code, message } = await rpcFailure(thread.say(prompt as never));
      assert.match(message, expected);
      assert.equal(code, -32602);
    }
    assert.equal(gateway.modelRequests.length, modelCalls);
    assert.deepEqual(await thread.play({ text: "Still here." }), { stopReason: "end_turn" });
    await plain.request("session/close", { sessionId: bystander.id });
    assert.deepEqual(await running, { stopReason: "cancelled" });
  });

  await t.step("a broken request gets the fitting error, and the connection goes on", async () => {
    plain.write('{"jsonrpc":\n[{"jsonrpc":"2.0","id":0,"method":"session/list"}]\n');
    const unaddressed = () => plain.frames.filter(({ id }) => id === null).map(({ error }) => error?.code);
    await plain.until(() => unaddressed().length === 2);
    assert.deepEqual(unaddressed(), [-32700, -32600]);
    const cases = [
      ["session/imagined", {}, -32601],
      ["session/prompt", { sessionId: "nobody", prompt: [] }, -32002],
      ["session/prompt", { prompt: "hi" }, -32602],
      ["session/new", { cwd: "relative" }, -32602],
    ] as const;
    for (const [method, params, code] of cases) {
      assert.equal((await rpcFailure(plain.request(method, params))).code, code, method);
    }
  });

  await t.step("a sloppy editor is understood, and a flood of sessions is told when to retry", async () => {
    await using editor = bench.editor({ home: "flood" });
    await editor.request("initialize", { protocolVersion: "2025-06-18", clientCapabilities: [] });
    const opening = Array.from({ length: 121 }, () => editor.request("session/new", { cwd: bench.project, _meta: [] }));
    assert.match((await rpcFailure(opening.pop()!)).message, /120.*\d+ s/);
    assert.equal(new Set((await Promise.all(opening)).map(({ sessionId }) => sessionId)).size, 120);
  });

  await t.step("a wrong flag or an unreadable file gets one line and status 2", async () => {
    for (const args of [["--imagined"], ["--token-file", `${bench.root}/absent`]]) {
      const { code, stdout, stderr } = await bench.run(args);
      assert.deepEqual([code, stdout, stderr.trimEnd().split("\n").length], [2, "", 1]);
      assert.ok(stderr.includes(args.at(-1)!), stderr);
    }
  });
}
