/** The rules of docs/development.md, checked against Deno's own graph of the source. */
import assert from "node:assert/strict";
import { globSync } from "node:fs";
import { pathToFileURL } from "node:url";
import { PLUGIN_ENTRY, PROGRAM, PROJECT_ROOT } from "../../scripts/project.ts";

/** Besides these, a folder may import itself and common/. */
const MAY_IMPORT = {
  common: [],
  turn: [],
  ledger: [],
  sandbox: [],
  plugin: [],
  gateway: ["plugin", "turn"],
  project: ["plugin", "turn"],
  client: ["turn"],
  thread: ["gateway", "plugin", "turn"],
  acp: ["gateway", "turn"],
  bridge: ["acp", "gateway", "ledger", "plugin", "project", "thread", "turn"],
  agents: ["client", "gateway", "ledger", "plugin", "settings", "turn"],
  terminal: ["client", "gateway", "ledger", "project", "sandbox", "turn"],
  settings: ["bridge", "gateway", "ledger", "sandbox", "terminal"],
};
MAY_IMPORT.cli = Object.keys(MAY_IMPORT).filter((folder) => folder !== "thread");

const SOURCE = pathToFileURL(`${PROJECT_ROOT}/src/`).href;
const modules = [PROGRAM.main, PLUGIN_ENTRY].flatMap((entry) => {
  const info = new Deno.Command(Deno.execPath(), {
    args: ["info", "--json", pathToFileURL(entry).href],
    cwd: PROJECT_ROOT,
  });
  return JSON.parse(new TextDecoder().decode(info.outputSync().stdout)).modules;
});

/** By path within src/. `to` is such a path too, or a package's name. `eager` imports are loaded with their importer. */
const graph = new Map(
  modules.filter(({ specifier }) => specifier.startsWith(SOURCE)).map(({ specifier, dependencies = [] }) => [
    specifier.slice(SOURCE.length),
    dependencies.map(({ specifier: written, code, type, isDynamic }) => ({
      to: written.startsWith(".") ? (code ?? type).specifier.replace(SOURCE, "") : written,
      eager: code !== undefined && !isDynamic,
    })),
  ]),
);

const folderOf = (path) => path.includes("/") ? path.split("/")[0] : undefined;

/** The one part of the coding agents that faces an editor. */
const isAttach = (path) => path.startsWith("agents/attach/");

function loadedWith(...entries) {
  const loaded = new Set(entries);
  for (const entry of entries) assert.ok(graph.has(entry), entry);
  for (const path of loaded) for (const { to, eager } of graph.get(path) ?? []) if (eager) loaded.add(to);
  return [...loaded];
}

Deno.test("each folder imports only the folders beneath it", () => {
  const broken = [...graph].flatMap(([from, imports]) => {
    const allowed = ["common", ...folderOf(from) ? [folderOf(from), ...MAY_IMPORT[folderOf(from)]] : []];
    if (isAttach(from)) allowed.push("acp");
    return imports.filter(({ to }) => graph.has(to) && !allowed.includes(folderOf(to))).map(({ to }) =>
      `${from} → ${to}`
    );
  });
  assert.deepEqual(broken, []);
});

Deno.test("no file imports itself by way of others, even for a type", () => {
  const [cycles, visited] = [[], new Set()];
  const visit = (path, trail) => {
    if (trail.includes(path)) cycles.push([...trail.slice(trail.indexOf(path)), path].join(" → "));
    if (visited.has(path)) return;
    visited.add(path);
    for (const { to } of graph.get(path) ?? []) visit(to, [...trail, path]);
  };
  for (const path of graph.keys()) visit(path, []);
  assert.deepEqual(cycles, []);
});

Deno.test("scripts/ and harness/ import nothing from tests/", () => {
  const files = globSync("{scripts,harness}/**/*.ts", { cwd: PROJECT_ROOT });
  assert.ok(files.length > 0);
  assert.deepEqual(
    files.filter((path) => /"(\.\.\/)+tests\//.test(Deno.readTextFileSync(`${PROJECT_ROOT}/${path}`))),
    [],
  );
});

Deno.test("the event contract and the assembler import nothing else", () => {
  const imported = [...graph].filter(([from]) => folderOf(from) === "turn").flatMap(([, imports]) => imports);
  assert.deepEqual([...new Set(imported.map(({ to }) => folderOf(to)))], ["turn"]);
});

Deno.test("only the ACP front, its two sources, the client, the terminal and the command line know ACP", () => {
  const knowing = [...graph].filter(([, imports]) => imports.some(({ to }) => to.startsWith("@agentclientprotocol")));
  const folders = knowing.map(([from]) => isAttach(from) ? "attach" : folderOf(from));
  assert.deepEqual([...new Set(folders)].sort(), ["acp", "attach", "bridge", "cli", "client", "terminal"]);
});

Deno.test("every source file is part of the program", () => {
  const files = globSync("**/*.ts", { cwd: `${PROJECT_ROOT}/src` }).map((path) => path.replaceAll("\\", "/"));
  assert.deepEqual([...graph.keys()].sort(), files.sort());
});

Deno.test("the answer to initialize waits for no library", () => {
  const loaded = loadedWith("cli/launch.ts", "cli/commands/bridge.ts", "cli/jobs/bridge.ts");
  assert.deepEqual(loaded.filter((name) => /^(zod|diff|ws|@)/.test(name)), []);
});

Deno.test("a bridge's start loads none of Node's modules but SQLite", () => {
  const mainThread = ["cli/launch.ts", "cli/commands/bridge.ts", "settings/discovery.ts"];
  const loaded = loadedWith(...mainThread, "cli/jobs/bridge.ts", "bridge/agent.ts");
  assert.deepEqual(loaded.filter((name) => name.startsWith("node:")), ["node:sqlite"]);
});

Deno.test("the bridge loads no code of the coding agents, nor of a flag that it was not given", () => {
  const loaded = loadedWith("cli/jobs/bridge.ts", "bridge/agent.ts");
  assert.ok(loaded.includes("gateway/gateway.ts"));
  assert.deepEqual(
    loaded.filter((name) => /^(agents\/|@modelcontextprotocol|ws$)/.test(name)),
    [],
  );
});

Deno.test("the agents' server loads no code of the bridge", () => {
  assert.deepEqual(loadedWith("cli/jobs/agents_serve.ts").filter((name) => folderOf(name) === "bridge"), []);
});

/** The files outside gateway/ whose code, without its comments, matches `pattern`. */
function outsideGateway(pattern) {
  const code = (path) => Deno.readTextFileSync(new URL(path, SOURCE)).replace(/^\s*\/\*[^]*?\*\/|(^|\s)\/\/.*/gm, "");
  return [...graph.keys()].filter((path) => folderOf(path) !== "gateway" && pattern.test(code(path)));
}

Deno.test("only gateway/ calls the gateway's methods by name", () => {
  assert.deepEqual(outsideGateway(/\.(call|callWithRetry)(<.*>)?\(\s*["`]|\b(gateway|operator)\.call/), []);
});

Deno.test("only gateway/ knows the numbers of releases", () => {
  assert.deepEqual(outsideGateway(/\b20\d\d\.\d/), []);
});
