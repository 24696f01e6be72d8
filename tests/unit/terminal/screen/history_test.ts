import assert from "node:assert/strict";
import { join } from "node:path";
import { makeTempFolder, removeFolder } from "../../../../harness/temp_folder.ts";
import { History } from "../../../../src/terminal/screen/history.ts";

Deno.test("the history keeps the latest prompts, without secrets, past a damaged line", async () => {
  const folder = makeTempFolder("history");
  const open = () => new History(folder, ["gateway-token"], assert.fail);
  const path = join(folder, "history.jsonl");
  Deno.writeTextFileSync(path, `${Array.from({ length: 2_500 }, (_, n) => `"p${n}"\r\n`).join("")}"cut sh\n7\n`);
  const [first, second] = [open(), open()];
  first.add("use gateway-token\nhere");
  second.add("p2498");
  second.add("x".repeat(20_000));
  assert.deepEqual(open().drafts.slice(-3), ["p2499", "use ***\nhere", "p2498"]);
  assert.equal(Deno.readTextFileSync(path).trim().split("\n").length, 1_002);
  await removeFolder(folder);
});
