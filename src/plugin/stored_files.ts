import { INBOX_FILE } from "./inbox/protocol.ts";
import { GUARDS_FILE } from "./protocol.ts";

/** All that the plugin may write into the gateway's state folder. The gateway leaves it behind at an uninstall. */
export const STORED_FILES = [GUARDS_FILE, INBOX_FILE, `${INBOX_FILE}.new`, `${INBOX_FILE}.damaged`];
