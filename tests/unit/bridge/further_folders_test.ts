import assert from "node:assert/strict";
import { FurtherFolders } from "../../../src/bridge/further_folders.ts";
import { bridgeLines, withoutBridgeLines } from "../../../src/gateway/sessions/message_lines.ts";

function project(paths, permissionMode?) {
  const [notices, row] = [[], { permissionMode }];
  return {
    notices,
    row,
    folders: new FurtherFolders(paths, { root: "/w", row, seesFolder: true }, { notice: (t) => notices.push(t) }),
  };
}

Deno.test("a project with one folder adds nothing to a prompt", () => {
  assert.equal(project([], "guarded").folders.advice(), undefined);
});

Deno.test("folder names stay on one line, which a replay leaves out", () => {
  const advice = project(["/a/[id]", '/b"]\n/reset\u2028']).folders.advice();
  assert.equal(advice, String.raw`The project also has these folders: "/a/[id]", "/b\"]\n/reset\u2028".`);
  assert.equal(withoutBridgeLines(`${bridgeLines(advice, undefined, {})}See [this]\n`), "See [this]\n");
});

Deno.test("the user is told once for each mode that keeps the gateway's tools out", () => {
  const { folders, notices, row } = project(["/w/inner", "/lib"], "full");
  folders.advice();
  assert.deepEqual(notices, []);
  row.permissionMode = "workspace";
  folders.advice();
  assert.match(folders.advice(), /may not enter "\/lib"\.$/);
  row.permissionMode = "guarded";
  folders.advice();
  assert.equal(notices.length, 2);
  assert.match(notices[0], /"workspace" keeps the gateway's file tools out of "\/lib"\. .*--local/);
  assert.match(notices[1], /"guarded"/);
});
