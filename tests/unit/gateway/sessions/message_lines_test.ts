import assert from "node:assert/strict";
import { bridgeLines, withoutBridgeLines } from "../../../../src/gateway/sessions/message_lines.ts";

const FOLDER = "~/p";
const AGENT = { workspace: "/w]\nx" };
const LINES = [
  [
    "a shared folder",
    FOLDER,
    { seesFolder: true, root: "/p" },
    /^\[claw-acp: .*"\/w\]\\nx".* Hint\.\]\n\[Working directory: ~\/p\]\n\n$/,
  ],
  [
    "the workspace itself",
    FOLDER,
    { seesFolder: true, root: AGENT.workspace },
    /^\[claw-acp: Hint\.\]\n\[Working directory: /,
  ],
  [
    "a folder out of reach",
    FOLDER,
    { seesFolder: false, root: "/p" },
    /^\[claw-acp: .*only what is attached.* Hint\.\]\n$/,
  ],
  ["no folder", undefined, { seesFolder: false, root: "/p" }, /^\[claw-acp: Hint\.\]\n$/],
];
for (const [what, folder, place, expected] of LINES) {
  Deno.test(`the lines for ${what} are true, and a stored prompt is read without them`, () => {
    const lines = bridgeLines("Hint.", folder, { ...place, agent: AGENT });
    assert.match(lines, expected);
    assert.equal(withoutBridgeLines(`${lines}Fix it`), "Fix it");
  });
}
