import assert from "node:assert/strict";
import { modelSelectionScope } from "../../../src/gateway/configuration.ts";

const SCOPES = [
  ["takes the gateway's verdict over its configuration", { reported: "session", configured: "global" }, "session"],
  ["knows a default that nothing configures", { reported: "agent" }, "agent"],
  ["reads the configuration of a gateway that gives no verdict", { configured: "global" }, "global"],
  ["does not guess", {}, undefined],
  ["knows that only an admin changes a default", { configured: "global", scope: "operator.write" }, "session"],
];
for (const [rule, { reported, configured, scope = "operator.admin" }, expected] of SCOPES) {
  Deno.test(`modelSelectionScope() ${rule}`, async () => {
    const replies = {
      "sessions.list": { sessions: [], defaults: { modelSelectionTarget: reported } },
      "config.get": { config: { agents: { defaults: { modelSelectionScope: configured } } } },
    };
    const gateway = {
      ready: () => ({ auth: { scopes: [scope] } }),
      call: (method, _params, reply) => reply.parse(replies[method]),
    };
    assert.equal(await modelSelectionScope(gateway), expected);
  });
}
