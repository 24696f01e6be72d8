/** What one call of a project's tool costs beyond the line: from the plugin's request to our answer, at the socket. */
// @ts-types="@types/ws"
import { WebSocket } from "ws";
import { type Gateway, script, Workbench } from "../../harness/mod.ts";
import { installPlugin } from "../../harness/plugin.ts";
import { CALL_EVENT, RESULT } from "../../src/plugin/protocol.ts";
import { figure } from "./report.ts";
import { serveSockets } from "./socket_server.ts";

const CALLS = 15;
const FILES = 200;
const LINES = 300;

const CASES: [what: string, tool: string, args: (index: number) => Record<string, unknown>][] = [
  [`Read ${LINES} lines`, "project_read", (index) => ({ path: `src/${index}.js` })],
  ["Edit one of them", "project_edit", (index) => ({ path: `src/${index}.js`, old_text: "(150)", new_text: "(0)" })],
  ["Write a new file", "project_write", (index) => ({ path: `new/${index}.js`, content: `${index}\n`.repeat(LINES) })],
  [`List ${FILES} files`, "project_list", (index) => ({ glob: `{*.js,${index}}` })],
  ["Search them", "project_search", (index) => ({ pattern: `value${index}_7\\b` })],
  ["Run `true`", "project_run", (index) => ({ command: `true ${index}` })],
];

export async function measureProjectCalls(gateway: Gateway): Promise<string[][]> {
  await installPlugin(gateway);
  await using bench = new Workbench(gateway);
  for (let file = 0; file < FILES; file++) {
    const lines = Array.from({ length: LINES }, (_, line) => `export const value${file}_${line} = compute(${line});\n`);
    bench.file(`project/src/${file}.js`, lines.join(""));
  }
  /** For each call: the time until its answer, and how many requests we made in that time. */
  const costs: { ms: number; requests: number }[] = [];
  using tap = await serveSockets((bridge) => {
    const far = new WebSocket(gateway.url).on("error", () => bridge.terminate());
    let [askedAt, requests] = [0, 0];
    far.on("message", (data) => {
      if (JSON.parse(String(data)).event === CALL_EVENT) [askedAt, requests] = [performance.now(), 0];
      bridge.send(String(data));
    });
    bridge.on("close", () => far.terminate()).on("message", (data) => {
      requests++;
      if (JSON.parse(String(data)).method === RESULT) costs.push({ ms: performance.now() - askedAt, requests });
      far.send(String(data));
    });
  });
  const { editor, sessionId } = await bench.session({ url: tap.url, args: ["--local"] });
  await editor.request("session/set_config_option", { sessionId, configId: "permission_mode", value: "full" });

  const rows = [["A call", "Our side, median", "Slowest", "Round trips"]];
  for (const [what, name, args] of CASES) {
    const steps = Array.from({ length: CALLS }, (_, index) => ({ tools: [{ name, args: args(index) }] }));
    await editor.prompt(sessionId, script(...steps));
    const taken = costs.splice(0).sort((first, second) => first.ms - second.ms);
    const hasFailed = editor.updates(sessionId, "tool_call_update").some(({ status }) => status === "failed");
    if (taken.length !== CALLS || hasFailed) throw new Error(`The calls of ${name} did not all succeed.`);
    const trips = Math.max(...taken.map(({ requests }) => requests));
    rows.push([what, `${figure(taken[CALLS >> 1]!.ms)} ms`, `${figure(taken.at(-1)!.ms)} ms`, `${trips}`]);
  }
  return rows;
}
