import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { Keyboard, textOfStream } from "../../../src/terminal/stdin_text.ts";
import { attachmentOf } from "../../../src/terminal/attachments.ts";
import { Workbench } from "../../../harness/mod.ts";

const TEXT = "café 😀\r\n";
const ENCODED = {
  "UTF-8": Buffer.from(TEXT),
  "UTF-8 with a BOM": Buffer.from(`\ufeff${TEXT}`),
  "UTF-16LE": Buffer.from(`\ufeff${TEXT}`, "utf16le"),
  "UTF-16BE": Buffer.from(`\ufeff${TEXT}`, "utf16le").swap16(),
};
const LATIN1 = Buffer.from("café au lait", "latin1");
const UNREADABLE = {
  "Windows-1252": LATIN1,
  "UTF-16 that is cut short": ENCODED["UTF-16LE"].subarray(0, -1),
  "UTF-16 without a BOM": Buffer.from("plain words\r\n", "utf16le"),
  "accented UTF-16 without a BOM": Buffer.from(TEXT, "utf16le").swap16(),
  "Cyrillic UTF-16 without a BOM": Buffer.from("Привет, мир", "utf16le"),
  "UTF-32": new Uint8Array(Uint32Array.from("\ufeffcafé", (each) => each.codePointAt(0)).buffer),
};

const byteByByte = (bytes) => ReadableStream.from([...bytes].map((byte) => Uint8Array.of(byte)));

async function attached(bytes, name = "notes.txt") {
  await using bench = new Workbench();
  const path = bench.file(name, "");
  Deno.writeFileSync(path, bytes);
  return attachmentOf(path).resource;
}

for (const [encoding, bytes] of Object.entries(ENCODED)) {
  Deno.test(`stdin and an attachment in ${encoding} are text`, async () => {
    assert.equal(await textOfStream(byteByByte(bytes)), TEXT);
    assert.equal((await attached(bytes)).text, TEXT);
  });
}

for (const [encoding, bytes] of Object.entries(UNREADABLE)) {
  Deno.test(`stdin and an attachment in ${encoding} are refused, with the remedy`, async () => {
    const refusal = { kind: "usage", message: /neither UTF-8 nor UTF-16.*iconv/ };
    await assert.rejects(textOfStream(byteByByte(bytes)), refusal);
    await assert.rejects(attached(bytes), refusal);
  });
}

const lineOf = (readable) =>
  new Keyboard({ readable, isTerminal: () => false }, { endLine() {}, write() {} })
    .ask("", "bold", new AbortController().signal);

Deno.test("a line that is piped to client is refused unless it is UTF-8", async () => {
  const ask = (bytes) => lineOf(byteByByte(bytes));
  assert.equal(await ask(ENCODED["UTF-8 with a BOM"]), TEXT.trim());
  assert.equal(await ask(Buffer.from("one\rtwo")), "one");
  await assert.rejects(ask(LATIN1), { kind: "usage", message: /not UTF-8.*iconv/ });
});

Deno.test("a log with a stray NUL is text", async () => {
  assert.equal((await attached(Buffer.from("one\n\0two\n"))).text, "one\n\0two\n");
});

Deno.test("stdin is read no further than a prompt can be long", async () => {
  const endless = () => new ReadableStream({ pull: (stream) => stream.enqueue(new Uint8Array(2 ** 20)) });
  await assert.rejects(textOfStream(endless()), /The text on stdin is over the limit/);
  await assert.rejects(lineOf(endless()), /A line on stdin is over the limit/);
});

Deno.test("a binary file is attached byte for byte", async () => {
  const program = Buffer.from("7f454c460201010000000000e9", "hex");
  for (const [name, bytes] of [["a.out", program], ["a.PDF", LATIN1], ["a.tar.gz", LATIN1]]) {
    assert.equal((await attached(bytes, name)).blob, bytes.toString("base64"));
  }
});
