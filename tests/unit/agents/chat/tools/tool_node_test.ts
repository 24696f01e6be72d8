import assert from "node:assert/strict";
import { join } from "node:path";
import { until, Workbench } from "../../../../../harness/mod.ts";
import { ToolNode } from "../../../../../src/agents/chat/tools/tool_node.ts";
import { deviceIdOf } from "../../../../../src/gateway/link/identity.ts";
import { operatorGateway } from "../../../../../src/gateway/operator.ts";
import { serveRecording } from "../../../../support/recording_server.ts";

const TOOL = { name: "agent_status", description: "Shows it.", parameters: {} };

Deno.test("the node is approved once, publishes its tools, and answers each call that is still wanted", async () => {
  await using bench = new Workbench();
  await using gateway = serveRecording("2026.9.6");
  const [target, directory] = [{ url: gateway.url, token: "the-secret-token" }, bench.folder("state")];
  const [approved, published, results, served] = [[], [], [], new Map()];
  const nodeId = () => deviceIdOf(JSON.parse(Deno.readTextFileSync(join(directory, "agents-node-0.json"))));
  Object.assign(gateway.overrides, {
    "node.pair.list": () => ({
      pending: [{ requestId: "other", nodeId: "x" }, { requestId: "ours", nodeId: nodeId() }],
    }),
    "node.pair.approve": ({ requestId }) => (approved.push(requestId), {}),
    "node.pluginTools.update": ({ tools }) => (published.push(tools), {}),
    "node.invoke.result": (result) => (results.push(result), {}),
  });
  const operator = operatorGateway(target, directory, () => {});
  const serve = ({ id, params }) => served.set(id, { params, ...Promise.withResolvers() }).get(id).promise;
  const node = new ToolNode({ target, operator, directory, tools: [TOOL], serve, log: assert.fail });
  using _closing = { [Symbol.dispose]: () => (node.close(), operator.close()) };

  await node.publish();
  await node.publish();
  assert.deepEqual(approved, ["ours"]);
  assert.deepEqual(published.at(-1), [{ pluginId: "claw-acp", command: "mcp.tools.call.v1", ...TOOL }]);

  const tell = (event, payload) => gateway.tellAll({ type: "event", event, payload });
  const call = (id) => tell("node.invoke.request", { id, nodeId: "n", command: "c", paramsJSON: `{"of":"${id}"}` });
  call("cancelled");
  tell("node.invoke.cancel", { invokeId: "cancelled" });
  for (const id of ["good", "good", "bad"]) call(id);
  await until(() => served.has("bad"));
  served.get("cancelled").reject(new Error("Too late."));
  served.get("good").resolve(served.get("good").params);
  served.get("bad").reject(new Error("No the-secret-token."));
  await until(() => results.some(({ id }) => id === "bad"));
  assert.deepEqual(results.map(({ id, payload, error }) => [id, payload ?? error.message]), [
    ["good", { of: "good" }],
    ["bad", "No ***."],
  ]);
});
