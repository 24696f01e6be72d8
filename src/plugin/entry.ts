/** claw-acp's plugin for the gateway: a relay, which decides nothing. The build bundles this folder into one file. */
import type { Api } from "./host.ts";
import type { ChatApi } from "./inbox/host.ts";
import { registerInbox } from "./inbox/relay.ts";
import { registerLending } from "./lending.ts";
import { registerPairing } from "./pairing.ts";
import { PLUGIN_ID } from "./protocol.ts";
import { registerStorage } from "./storage.ts";

export default {
  id: PLUGIN_ID,
  register(api: Api & ChatApi): void {
    registerInbox(api);
    registerPairing(api);
    registerLending(api);
    registerStorage(api);
  },
};
