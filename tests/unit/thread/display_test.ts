import assert from "node:assert/strict";
import { setImmediate as settle } from "node:timers/promises";
import { Display } from "../../../src/thread/display.ts";
import { Transcript } from "../../../src/thread/transcript.ts";
import { sentFiles } from "../../../src/gateway/files/references.ts";
import { SessionFiles } from "../../../src/gateway/files/session_files.ts";
import { GatewayRpcError } from "../../../src/gateway/link/frames.ts";
import { LARGEST_PICTURE_BYTES } from "../../../src/turn/files.ts";

const COMPLETED = { ending: { type: "turn_completed", reason: "end_turn" }, isFinal: true };
const PROMPT = { role: "user", content: "Draw.", idempotencyKey: "turn:user" };
const IMAGE = { type: "image", artifactId: "a", alt: "a.png", mimeType: "image/png", sizeBytes: 1 };
const picture = (id, more = {}) => ({
  type: "file",
  id,
  name: "a.png",
  mimeType: "image/png",
  artifactId: id,
  ...more,
});

function turnOn(replies, version = "2026.9.6") {
  const [calls, shown] = [[], []];
  const call = async (method, params, schema) => {
    calls.push(method);
    if (!replies[method]) throw new GatewayRpcError(method, { code: "INVALID_REQUEST", message: "no such thing" }, []);
    return schema.parse(await replies[method](params));
  };
  const [gateway, session] = [{ call, hello: { server: { version } } }, { key: "k" }];
  const transcript = new Transcript(gateway, session);
  const files = new SessionFiles(gateway, () => Promise.resolve(Uint8Array.of(0)), session, transcript);
  const display = new Display({ log: (line) => assert.doesNotMatch(line, /failed/) }, files, {});
  display.add("turn", { show: (event) => void shown.push(event), end: () => shown.push("end") }, {});
  const turn = {
    show: (event) => display.take({ type: "show", turnId: "turn", events: [event] }, turn.isReplay),
    end: (outcome) => display.take({ type: "end_turn", turnId: "turn", outcome }, turn.isReplay),
  };
  return { calls, shown, display, turn, done: () => display.shown() };
}

Deno.test("Display: 50 pictures are fetched once each, one at a time, and what follows them waits", async () => {
  const { turn, shown, calls, done } = turnOn({
    "artifacts.download": ({ artifactId }) => (assert.equal(shown.length, Number(artifactId)), { url: "/a" }),
  });
  const pictures = Array.from({ length: 50 }, (_, index) => picture(String(index)));
  [...pictures, ...pictures].forEach(turn.show);
  turn.end(COMPLETED);
  await done();
  assert.deepEqual(shown.map((each) => each.data ?? each), [...Array(50).fill("AA=="), "end"]);
  assert.equal(calls.length, 50);
});

Deno.test("Display: a picture past the limit, and any other file, is not downloaded", async () => {
  const { turn, shown, calls, done } = turnOn({});
  turn.show(picture("0", { size: LARGEST_PICTURE_BYTES + 1 }));
  turn.show(picture("1", { mimeType: "image/svg+xml" }));
  await done();
  assert.deepEqual([shown.map(({ problem }) => problem), calls], [["it is over the limit of 5 MiB", undefined], []]);
});

Deno.test("Display: a turn's end waits until the gateway has attached its files", async () => {
  const failed = { type: "attachment_error", attachment: { code: "file-not-found", label: "b.png" } };
  const rows = [
    { role: "assistant", content: "MEDIA:./b.png\nMEDIA:./a.png" },
    { role: "assistant", content: [], openclawDisplayContent: [IMAGE, failed] },
  ];
  const { turn, shown, done } = turnOn({
    "sessions.get": () => ({ messages: [PROMPT, rows.shift()] }),
    "artifacts.download": () => ({ url: "/a" }),
  });
  sentFiles(0, ["./b.png", "./a.png"]).forEach(turn.show);
  turn.end(COMPLETED);
  await done();
  const told = shown.map((each) => each.data ?? each.problem ?? each);
  assert.deepEqual(told, ["AA==", "the gateway could not attach it (file-not-found)", "end"]);
});

Deno.test("Display: a load waits for no attachment, and asks for nothing at another address", async () => {
  const { turn, shown, calls, done } = turnOn({});
  turn.isReplay = true;
  sentFiles(0, ["/a.png", "https://other.test/b.png"]).forEach(turn.show);
  turn.end(COMPLETED);
  await done();
  assert.deepEqual(calls, ["sessions.files.get"]);
  const problems = ["the gateway has not attached it", "it is at an address other than the gateway's", undefined];
  assert.deepEqual(shown.map(({ problem }) => problem), problems);
});

Deno.test("Display: a tool's picture comes from its row, and one that is refused is named", async () => {
  const content = [{ type: "image", mimeType: "image/png", data: "AQ==" }, IMAGE];
  const { turn, shown, done } = turnOn({
    "sessions.get": () => ({ messages: [PROMPT, { role: "toolResult", toolCallId: "call", content }] }),
  });
  const images = [{ mimeType: "image/png" }, { mimeType: "image/png" }];
  turn.show({ type: "tool_finished", id: "call", outcome: { ok: true, output: "Read.", images } });
  await done();
  assert.deepEqual(shown[0].outcome.images, [{ mimeType: "image/png", data: "AQ==" }]);
  assert.match(shown[0].outcome.output, /^Read\.\n\[A picture is not shown: .*no such thing/);
});

Deno.test("Display: a cancel waits for no picture, and costs no later one", async () => {
  const { turn, shown, display, done } = turnOn({
    "artifacts.download": ({ artifactId }) => artifactId === "later" ? { data: "AA==" } : new Promise(() => {}),
  });
  [picture("0"), picture("1")].forEach(turn.show);
  display.skipPictures();
  await settle();
  turn.show(picture("later"));
  await done();
  assert.deepEqual(shown.map(({ problem, data }) => problem ?? data), ["it was cancelled", "it was cancelled", "AA=="]);
});

Deno.test("Display: a release that attaches nothing is not waited for, and the remedy is given", async () => {
  const { turn, shown, calls, done } = turnOn({}, "2026.6.11");
  sentFiles(0, ["/a.png"]).forEach(turn.show);
  turn.end(COMPLETED);
  await done();
  assert.deepEqual(calls, ["sessions.files.get"]);
  assert.match(shown[0].problem, /Update the gateway/);
});

const PATCH = [
  { type: "tool_started", id: "p", call: { name: "apply_patch", locations: [{ path: "/a" }, { path: "/gone" }] } },
  { type: "tool_finished", id: "p", outcome: { ok: true, diffs: [{ path: "/a", oldText: "x\n", newText: "y\n" }] } },
];
const PATCHED = [
  ["its line", { "sessions.files.get": () => ({ file: { content: "1\n2\ny\n" } }) }, { path: "/a", line: 3 }],
  ["no line from a file that the gateway does not give", {}, { path: "/a" }],
];
for (const [rule, replies, location] of PATCHED) {
  Deno.test(`Display: a patch gets ${rule}`, async () => {
    const { turn, shown, calls, done } = turnOn(replies);
    [...PATCH, ...PATCH].forEach(turn.show);
    await done();
    assert.deepEqual(shown[1].outcome.locations, [location, { path: "/gone" }]);
    assert.equal(calls.length, 1);
  });
}

Deno.test("Display: a load reads no file for an old patch", () => {
  const { turn, shown, calls } = turnOn({});
  turn.isReplay = true;
  PATCH.forEach(turn.show);
  assert.deepEqual([shown, calls], [PATCH, []]);
});
