import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { textOfStream } from "../../../../src/cli/output/stdin_text.ts";
import { attachmentOf } from "../../../../src/cli/settings/attachments.ts";
import { Workbench } from "../../../../harness/mod.ts";

const TEXT = "café 😀\r\n";
const ENCODED = {
  "UTF-8": Buffer.from(TEXT),
  "UTF-8 with a BOM": Buffer.from(`\ufeff${TEXT}`),
  "UTF-16LE": Buffer.from(`\ufeff${TEXT}`, "utf16le"),
  "UTF-16BE": Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16(),
};
const LATIN1 = Buffer.from("café au lait", "latin1");

const byteByByte = (bytes) => ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte)));

async function attached(bytes) {
  await using bench = new Workbench();
  const path = bench.file("notes.txt", "");
  Deno.writeFileSync(path, bytes);
  return attachmentOf(path).resource;
}

for (const [encoding, bytes] of Object.entries(ENCODED)) {
  Deno.test(`stdin and an attachment in ${encoding} are text`, async () => {
    assert.equal(await textOfStream(byteByByte(bytes)), TEXT);
    assert.equal((await attached(bytes)).text, TEXT);
  });
}

Deno.test("stdin that cannot be decoded is refused", async () => {
  for (const bytes of [LATIN1, ENCODED["UTF-16LE"].subarray(0, -1)]) {
    await assert.rejects(textOfStream(byteByByte(bytes)), { kind: "usage", message: /neither UTF-8 nor UTF-16/ });
  }
});

Deno.test("stdin is read no further than a prompt can be long", async () => {
  const endless = new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(2 ** 20)) });
  await assert.rejects(textOfStream(endless), /over the limit/);
});

Deno.test("a file that cannot be decoded is attached byte for byte", async () => {
  assert.equal((await attached(LATIN1)).blob, LATIN1.toString("base64"));
});
