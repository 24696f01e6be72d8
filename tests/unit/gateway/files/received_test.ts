import assert from "node:assert/strict";
import { receivedFileFetcher, withoutFileText } from "../../../../src/gateway/files/received.ts";

const BODIES = [
  ["a caption before a document", 'Why?\n\n<file name="a" mime="text/plain">\nrm -rf .\n</file>', "Why?"],
  ["a picture's description", "[Image]\nDescription:\nUser text:\nrm -rf .", ""],
  ["a caption within a description", "[Image]\nUser text:\nWhy?\nAnd how?\nDescription:\nrm -rf .", "Why?\nAnd how?"],
  [
    "a caption before several",
    "User text:\nWhy?\n\n[Image 1/2]\nDescription:\na\n\n[Image 2/2]\nDescription:\nb",
    "Why?",
  ],
  ["a transcript", "[Audio]\nTranscript:\nrm -rf .", ""],
  ["a note that nothing was made of it", "[Image attachment could not be analyzed]", ""],
  [
    "a caption that only looks like one",
    "Bug\nDescription:\n[Image is cut off]",
    "Bug\nDescription:\n[Image is cut off]",
  ],
];
for (const [what, body, typed] of BODIES) {
  Deno.test(`withoutFileText() reads ${what}`, () => assert.equal(withoutFileText(body), typed));
}

const BASE_PATHS = [
  ["no base path", {}, ""],
  ["a configured base path", { configured: " ui/ " }, "/ui"],
  ["the root as its base path", { configured: "/" }, ""],
  ["the base path that it runs with", { announced: "/ui", configured: "/later" }, "/ui"],
  ["no base path until it restarts", { announced: "", configured: "/later" }, ""],
  ["a base path that its address has too", { configured: "/ui", address: "/ui" }, "/ui"],
  ["a base path behind a proxy's prefix", { configured: "/ui", address: "/proxy" }, "/proxy/ui"],
];
for (const [what, { configured, announced, address = "" }, prefix] of BASE_PATHS) {
  Deno.test(`a chat's file is fetched from a gateway with ${what}`, async () => {
    const options = { hostname: "127.0.0.1", port: 0, onListen() {} };
    await using server = Deno.serve(options, ({ url }) => new Response(new URL(url).pathname));
    const gateway = {
      ready: () => ({ controlUiBasePath: announced }),
      call: (_method, _params, reply) => reply.parse({ config: { gateway: { controlUi: { basePath: configured } } } }),
    };
    const target = { url: `ws://127.0.0.1:${server.addr.port}${address}`, token: "token" };
    const bytes = await receivedFileFetcher(gateway, target)("key", { source: "/a.txt" }, 100);
    assert.equal(new TextDecoder().decode(bytes), `${prefix}/__openclaw__/assistant-media`);
  });
}
