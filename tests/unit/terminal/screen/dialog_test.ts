import assert from "node:assert/strict";
import { Dialog, READING_MS } from "../../../../src/terminal/screen/dialog.ts";

const ASKED = { lines: () => [], choices: ["Yes", "No"], hint: "", accepts: (line) => line === "y" };

Deno.test("keys that come before a dialog is drawn neither mark a choice nor begin an answer", () => {
  const dialog = new Dialog(ASKED, () => {});
  dialog.beforeKey("");
  dialog.mark(1);
  dialog.render(80, 0);
  dialog.beforeKey("y");
  assert.equal(dialog.replyOf("y"), undefined);
  dialog.beforeKey("");
  assert.deepEqual(["", "y", "you"].map((draft) => dialog.replyOf(draft)), [undefined, "y", undefined]);
});

Deno.test("a dialog takes no answer in the moment after its first frame", () => {
  const dialog = new Dialog(ASKED, () => {});
  assert.equal(dialog.isReadable(5_000), false);
  dialog.render(80, 5_000);
  dialog.render(80, 5_100);
  assert.deepEqual([READING_MS - 1, READING_MS].map((ms) => dialog.isReadable(5_000 + ms)), [false, true]);
});
