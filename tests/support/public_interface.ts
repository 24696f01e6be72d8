/**
 * What programs can see of an executable: its commands and flags, its exit statuses, and the fields of its JSON.
 * Run as a script on a release's executable, it prints the fixture that later releases are held to.
 * @module
 */
import { join } from "node:path";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { freePort, until, Workbench } from "../../harness/mod.ts";
import { run } from "../../harness/run.ts";
import { Subprocess } from "../../harness/subprocess.ts";
import { Relay } from "../../scripts/chaos/relay.ts";
import { recordedGateway } from "../../scripts/chaos/test_gateway.ts";
import { STUB_AGENT } from "./stub_agent.ts";

/** Each field that has a value, as `path: type`. An item of a list is named by its `type`, or the like. */
function fieldsOf(value, path: string): string[] {
  if (Array.isArray(value)) {
    return value.flatMap((item) => fieldsOf(item, `${path}[${item?.sessionUpdate ?? item?.type ?? item?.name ?? ""}]`));
  }
  if (value === null) return [`${path}: null`];
  if (typeof value !== "object") return [`${path}: ${typeof value}`];
  return Object.entries(value).flatMap(([name, field]) => fieldsOf(field, `${path}.${name}`));
}

export async function publicInterfaceOf(executable: string): Promise<string[]> {
  await using bench = new Workbench();
  await using gateway = recordedGateway("2026.9.6");
  await using relay = new Relay(gateway.backend, () => {});
  const away = `ws://127.0.0.1:${freePort()}`;
  const env = {
    PATH: "/usr/bin:/bin",
    HOME: bench.home,
    XDG_CACHE_HOME: userCacheFolder(),
    OPENCLAW_GATEWAY_URL: relay.url,
    CLAW_ACP_LEDGER_DIR: join(bench.root, "state"),
  };
  const invoke = (...args: string[]) => run([executable, ...args], { cwd: bench.project, env, clearEnv: true });
  const facts: string[] = [];

  async function observe(name: string, ...args: string[]): Promise<void> {
    const { code, stdout } = await invoke(...args);
    facts.push(`${name}: exit ${code}`);
    if (args.includes("json") || args.includes("--wait")) {
      facts.push(...fieldsOf(stdout.trim().split("\n").map((line) => JSON.parse(line)), name));
    } else if (args.includes("--json")) facts.push(...fieldsOf(JSON.parse(stdout), name));
  }

  async function flags(): Promise<void> {
    for (const [, command] of (await invoke("--help")).stdout.matchAll(/^ {2}([a-z]+(?: [a-z]+)?) {2,}\w/gm)) {
      const { stdout } = await invoke(...command.split(" "), "--help");
      for (const [, short, long, value] of stdout.matchAll(/^ {2}(?:(-\w), )?(--[\w-]+)( [^ ])?/gm)) {
        facts.push(...[short, long].filter(Boolean).map((flag) => `${command} ${flag}${value ? " VALUE" : ""}`));
      }
    }
  }

  async function scripts(): Promise<void> {
    for (const name of ["tools", "thinking", "token-limit", "aborted"]) {
      await observe(`run ${name}`, "run", "--format", "json", `It plays ${name}`);
    }
    await observe("run with a wrong flag", "run", "--wrong");
    await observe("run without a gateway", "run", "--url", away, "Hello");
    await observe("doctor without a gateway", "doctor", "--url", away, "--json");
  }

  async function editor(): Promise<void> {
    const editor = bench.editor({ command: [executable], env });
    facts.push(...fieldsOf(await editor.initialize({ _meta: { terminal_output: true } }), "initialize"));
    const { sessionId, _meta } = await editor.request("session/new", { cwd: bench.project, mcpServers: [] });
    await editor.prompt(sessionId, "It plays tools");
    facts.push(...fieldsOf(_meta, "session/new._meta"), ...fieldsOf(editor.updates(sessionId), "session/update"));
  }

  async function agents(): Promise<void> {
    const { denoDir } = JSON.parse((await run([Deno.execPath(), "info", "--json"])).stdout);
    const stub = { command: STUB_AGENT, env: { DENO_DIR: denoDir } };
    const acp = { defaultAgent: "stub", allowedAgents: ["stub"], workspaceRoots: ["project"], agents: { stub } };
    const config = bench.file("agents.json5", JSON.stringify({ acp }));
    const server = new Subprocess(
      [executable, "agents", "serve", "--config", config, "--url", away],
      { env },
      () => {},
    );
    try {
      await until(() => server.stderr.includes("Serving agents"));
      for (
        const [verb, ...args] of [
          ["spawn", "--mode", "persistent", "--label", "one", "--wait", "say Hello"],
          ["prompt", "one", "--wait", "say Again"],
          ["status", "one"],
          ["cancel", "one"],
          ["close", "one"],
          ["doctor"],
        ]
      ) await observe(`agents ${verb}`, "agents", verb, ...args, "--json");
    } finally {
      server.kill("SIGTERM");
      await server.exited;
    }
  }

  await Promise.all([flags(), scripts().then(editor).then(agents)]);
  return [...new Set(facts)].sort();
}

if (import.meta.main) console.log((await publicInterfaceOf(Deno.args[0])).join("\n"));
