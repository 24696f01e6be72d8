/** The plugin's files in the gateway's state folder, which the gateway leaves behind when it uninstalls a plugin. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Api, serveMethod } from "./host.ts";
import { INBOX_FILE } from "./inbox/protocol.ts";
import { FORGET, GUARDS_FILE } from "./protocol.ts";

const STORED_FILES = [GUARDS_FILE, INBOX_FILE, `${INBOX_FILE}.new`, `${INBOX_FILE}.damaged`];

export function registerStorage(api: Api): void {
  serveMethod(api, FORGET, "operator.admin", () => {
    for (const name of STORED_FILES) rmSync(join(api.runtime.state.resolveStateDir(), name), { force: true });
  });
}
