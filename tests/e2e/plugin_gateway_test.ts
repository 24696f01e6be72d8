/** The latest gateway as it comes, which is given claw-acp's plugin. */
import { startGateway } from "../../harness/mod.ts";
import { ownRegistry } from "../support/npm_registry.ts";
import { testsSharing } from "../support/shared_setup.ts";
import { localSuite } from "./suites/local.ts";
import { pluginInstallSuite } from "./suites/plugin_install.ts";

testsSharing(async (resources) => resources.use(await startGateway({ env: ownRegistry() })), {
  "installing the plugin": pluginInstallSuite,
  "a lent project": localSuite,
});
