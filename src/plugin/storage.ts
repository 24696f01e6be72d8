/** Lets a client that is elsewhere delete what the plugin has stored. */
import { rmSync } from "node:fs";
import { join } from "node:path";
import { type Api, serveMethod } from "./host.ts";
import { FORGET } from "./protocol.ts";
import { STORED_FILES } from "./stored_files.ts";

export function registerStorage(api: Api): void {
  serveMethod(api, FORGET, "operator.admin", () => {
    for (const name of STORED_FILES) rmSync(join(api.runtime.state.resolveStateDir(), name), { force: true });
  });
}
