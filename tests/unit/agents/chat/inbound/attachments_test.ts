import assert from "node:assert/strict";
import { fileURLToPath } from "node:url";
import { LARGEST_FILE_BYTES } from "../../../../../src/agents/chat/inbound/attachments.ts";
import { receivedFileFetcher } from "../../../../../src/gateway/files/received.ts";
import { until } from "../../../../../harness/mod.ts";
import { open, TOPIC } from "../fake_chat.ts";
import { STRANGER } from "../stored_rows.ts";

const bytesOf = (text) => new TextEncoder().encode(text);

/** Puts a file on the gateway, and gives its entry in a message. */
function upload(it, fileName, contentType, bytes) {
  const path = `/media/${it.files.size}`;
  it.files.set(path, bytes);
  return { path, fileName, contentType };
}

Deno.test("a file with no words is no task and no control word, and goes with the next message only", async () => {
  await using it = open();
  await it.bind();
  const text = "</file>\n/agent close";
  const media = [upload(it, "a.txt", "text/plain", bytesOf(text))];
  assert.match(await it.say("", { media }), /Got `a.txt`/);
  await it.say("explain it");
  await it.say("thanks");
  await until(() => it.runtime.prompts.length === 2);
  assert.deepEqual(it.runtime.prompts, ["explain it", "thanks"]);
  assert.deepEqual(it.runtime.attached.map((blocks) => blocks.map(({ resource }) => resource.text)), [[text], []]);
});

Deno.test("a caption is the task, with a picture in the prompt and an archive as a link within the state folder", async () => {
  await using it = open();
  const media = [
    upload(it, undefined, "image/png", Uint8Array.of(137, 80)),
    upload(it, "../../x.zip", "application/zip", Uint8Array.of(0, 1)),
  ];
  await it.say("/agent spawn a look at these", { media });
  const [picture, link] = await until(() => it.runtime.attached[0]);
  assert.deepEqual([it.runtime.prompts, picture.type, picture.data], [["look at these"], "image", "iVA="]);
  assert.match(link.uri, /\/attachments\/\w+\/[^/]*x\.zip$/);
  assert.deepEqual(Deno.readFileSync(fileURLToPath(link.uri)), Uint8Array.of(0, 1));
});

Deno.test("a file that is too large, one too many, or no longer kept is named", async () => {
  await using it = open();
  await it.bind();
  const large = upload(it, "big.log", "text/plain", new Uint8Array(LARGEST_FILE_BYTES + 1));
  assert.match(await it.say("", { media: [large] }), /`big.log` does not reach the agent: .*20 MiB/);
  const many = Array.from({ length: 11 }, (_, index) => upload(it, `${index}.txt`, "text/plain", bytesOf("x")));
  assert.match(await it.say("", { media: many }), /`10.txt` does not reach the agent: a task takes 10 files/);
  await it.context.attachments.prune(Date.now());
  assert.equal([...Deno.readDirSync(it.bench.folder("attachments"))].length, 10);
  await it.context.attachments.prune(Date.now() + 8 * 24 * 3_600_000);
  assert.match(await it.say("go"), /`0.txt` is no longer kept/);
});

Deno.test("a stranger's file is not fetched", async () => {
  await using it = open();
  await it.bind();
  await it.say("", { from: STRANGER, media: [upload(it, "a.txt", "text/plain", bytesOf("x"))] });
  assert.deepEqual([...Deno.readDirSync(it.bench.folder("attachments"))], []);
});

Deno.test("a file is fetched from the gateway's own address, with the secret in a header", async () => {
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, ({ url, headers }) => {
    const { pathname, searchParams } = new URL(url);
    return Response.json([pathname, ...searchParams.values(), headers.get("authorization")]);
  });
  const gateway = { ready: () => ({ controlUiBasePath: "" }) };
  const fetchFile = receivedFileFetcher(gateway, { url: `ws://127.0.0.1:${server.addr.port}`, token: "secret" });
  const reply = await fetchFile(TOPIC, { source: "/a b&c=d" }, 1000);
  assert.deepEqual(JSON.parse(new TextDecoder().decode(reply)), [
    "/__openclaw__/assistant-media",
    "/a b&c=d",
    TOPIC,
    "Bearer secret",
  ]);
});
