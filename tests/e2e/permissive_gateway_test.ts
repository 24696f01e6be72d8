/** The latest gateway, with two agents, where commands run unasked. */
import { startGateway } from "../../harness/mod.ts";
import { testsSharing } from "../support/shared_setup.ts";
import { historySuite } from "./suites/history.ts";
import { outageSuite, recoverySuite } from "./suites/recovery.ts";
import { remoteSuite } from "./suites/remote.ts";

const config = {
  agents: { entries: { main: { default: true }, work: {} }, defaults: { maxConcurrent: 16 } },
  gateway: { trustedProxies: ["127.0.0.1"] },
};

// Recovery begins with a restart, which would resume what others have left. Remote access ends by changing the login.
testsSharing(async (resources) => resources.use(await startGateway({ config })), {
  "recovery": recoverySuite,
  "recovery, as on a later release": (t, gateway) => gateway.asLaterRelease(() => outageSuite(t, gateway)),
  "history": historySuite,
  "remote access": remoteSuite,
});
