/** Input far past each limit, given to a process that may use little memory and time. Only a refusal passes. */
import { messageOf } from "../../src/common/errors.ts";
import { ATTACH, PROTOCOL, RESULT } from "../../src/plugin/protocol.ts";
import type { HostedPlugin, ToolCall } from "../../harness/hosted_plugin.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { Workbench } from "../../harness/mod.ts";
import { type Command, run } from "../../harness/run.ts";
import { EXECUTABLE } from "../project.ts";
import { LeanEditor } from "./lean_editor.ts";
import { lendingSession, saying, turnWithCall } from "./loads.ts";
import { figure } from "./report.ts";
import { serveSockets } from "./socket_server.ts";
import { SyntheticGateway } from "./synthetic_gateway.ts";

const MIB = 2 ** 20;
/** V8 reserves 512 MiB for the code of each thread, which counts although it is never used. */
function capped(threads: number, mib = 384): Command {
  return ["timeout", "--signal=KILL", "10", "prlimit", `--data=${(threads * 512 + mib) * MIB}`, EXECUTABLE];
}

const CAPPED = capped(2);
/** Three more threads start the folders' threads, serve the files and run commands. */
const lending = (mib?: number): Command => [...capped(5, mib), "--local"];

const nested = (depth: number) => "[".repeat(depth) + "]".repeat(depth);
const promptOf = (block: object) => (editor: LeanEditor, sessionId: string) =>
  editor.request("session/prompt", { sessionId, prompt: [block] });
const image = (mib: number) => ({ type: "image", mimeType: "image/png", data: "A".repeat(mib * MIB) });

const REQUESTS: [input: string, refusal: RegExp, ask: ReturnType<typeof promptOf>][] = [
  ["A prompt of 20 MiB", /2 MiB/, promptOf({ type: "text", text: "x".repeat(20 * MIB) })],
  ["An image of 30 MiB in base64", /limit is 6291456/, promptOf(image(30))],
  ["A line of 320 MiB", /limit is 33554432/, promptOf(image(320))],
  ["A prompt nested 1,000 deep", /100 deep/, promptOf({ type: "text", text: "x", _meta: JSON.parse(nested(1_000)) })],
  ["1,200 sessions at once", /Over 120/, (editor) => Promise.all(Array.from(Array(1_200), () => editor.newSession()))],
];

const RUNAWAY = { pattern: "^(a+)+$", text: `${"a".repeat(60)}!` };

/** Made only when they are needed, since each benchmark imports this. */
const projectFiles = () => ({
  "deep.json5": nested(100_000),
  "loop.json5": '{ $include: "loop.json5" }',
  "runaway.json": JSON.stringify({ type: "string", pattern: RUNAWAY.pattern }),
  "runaway.txt": RUNAWAY.text,
  "huge.txt": "x".repeat(160 * MIB),
  "few.txt": "x\n".repeat(160),
  "places.txt": "x\n".repeat(100_000),
  "large/.gitignore": "# A comment.\n".repeat(2 * MIB),
  "many/.gitignore": "*.log\n".repeat(100_000),
  "long/.gitignore": "x".repeat(10_000),
});

const replaceAll = (path: string, text: string) => ({ path, old_text: "x", new_text: text, all: true });

const CALLS: [input: string, refusal: RegExp, name: ToolCall["name"], args: ToolCall["args"], mib?: number][] = [
  ["A lent read of 160 MiB", /limit is 16/, "project_read", { path: "huge.txt" }],
  // The gateway sends these arguments three times, and the editor is shown them, before they can be refused.
  ["A lent write of 20 MiB", /limit of 16/, "project_write", { path: "new.txt", content: "x".repeat(20 * MIB) }, 768],
  ["An edit that makes 160 MiB", /limit of 16/, "project_edit", replaceAll("few.txt", "y".repeat(MIB))],
  ["A path of 40,000 characters", /limit of 4096/, "project_read", { path: "a/".repeat(20_000) }],
  ["A command of 1 MiB", /limit of 100000/, "project_run", { command: "#".repeat(MIB) }],
  ["An edit of 100,000 places", /limit is 10000/, "project_edit", replaceAll("places.txt", "y")],
  ["A runaway search", /too long to match/, "project_search", { pattern: RUNAWAY.pattern, path: "runaway.txt" }],
  ["An ignore file of 26 MiB", /limit of 2 MiB/, "project_list", { path: "large" }],
  ["100,000 ignore rules", /limit is 10000/, "project_list", { path: "many" }],
  ["An ignore rule of 10,000 characters", /over 1000 char/, "project_list", { path: "long" }],
];

const terms = (leaseId: string, changed = {}) => ({
  ...{ protocol: PROTOCOL, leaseId, sessionKey: "agent:main:main", runIds: [leaseId], graceMs: 0 },
  ...{ tools: [], instructions: "", gatewayTools: "all", ...changed },
});

/** The plugin runs in the gateway's process, so these have no cap. */
const METHODS: [input: string, refusal: RegExp, method: string, calls: object[]][] = [
  ["A lease with 2 MiB of instructions", /limit of 200000/, ATTACH, [
    terms("a", { instructions: "x".repeat(2 * MIB) }),
  ]],
  ["A lease with an id of 1 MiB", /1 to 512/, ATTACH, [terms("x".repeat(MIB))]],
  ["A lease for 10,000 runs", /at most 16/, ATTACH, [terms("a", { runIds: Array(10_000).fill("run") })]],
  ["A result nested 1,000 deep", /100 deep/, RESULT, [
    { leaseId: "a", callId: "a", result: { content: [], details: JSON.parse(nested(1_000)) } },
  ]],
  ["2,560 leases at once", /256 turns/, ATTACH, Array.from(Array(2_560), (_, index) => terms(`${index}`))],
];

/** Shell lines, in which `"$@"` is the capped executable. */
const COMMANDS: [input: string, refusal: RegExp, line: string][] = [
  ["Endless stdin", /2 MiB/, 'yes | "$@" run'],
  ["An endless token file", /2 MiB/, '"$@" run Go. --token-file <(yes)'],
  ["A file of 1 GiB to attach", /25 MiB/, 'truncate -s 1G big; "$@" run Go. --file big'],
  ["A ledger of 1 GiB to import", /64 MiB/, 'truncate -s 1G big; "$@" ledger import big'],
  ["A configuration nested 100,000 deep", /100 deep/, '"$@" agents serve --config deep.json5'],
  ["A configuration that includes itself", /10 deep/, '"$@" agents serve --config loop.json5'],
  ["An output schema of 1 GiB", /1 MiB/, 'truncate -s 1G big; "$@" run Go. --output-schema big'],
  ["A runaway output schema", /within 3 s/, '"$@" run Go. --output-schema runaway.json'],
  ["An endless line on a pipe", /line on stdin.*2 MiB/, `yes | tr -d '\\n' | "$@" client`],
];

/** Makes the calls on one connection, and gives the first refusal. */
async function refusalOf(plugin: HostedPlugin, method: string, calls: object[]): Promise<string> {
  const closed = new AbortController();
  const client = { connId: crypto.randomUUID(), connectionSignal: closed.signal };
  let refusal: string | undefined;
  const respond = (_ok: boolean, _payload?: unknown, error?: { message: string }) => refusal ??= error?.message;
  for (const params of calls) {
    await plugin.methods.get(method)!({ client, context: { broadcastToConnIds() {} }, params, respond });
  }
  closed.abort();
  return refusal ?? "It was served.";
}

export async function tryLimits(): Promise<string[][]> {
  await using workbench = new Workbench();
  const gateway = new SyntheticGateway(workbench.folder("gateway"));
  using server = await serveSockets(gateway.accept);
  const { project: cwd, home } = workbench;
  const env = {
    PATH: "/usr/bin:/bin",
    HOME: home,
    XDG_CACHE_HOME: userCacheFolder(),
    OPENCLAW_GATEWAY_URL: server.url,
  };
  for (const [name, text] of Object.entries(projectFiles())) workbench.file(`project/${name}`, text);

  const rows = [["Input", "Refused in, ms"]];
  const time = async (input: string, refusal: RegExp, outcome: () => Promise<string>) => {
    console.error(`Trying: ${input}.`);
    const start = performance.now();
    const said = await outcome();
    if (!refusal.test(said)) throw new Error(`${input} was not refused for its limit: ${said}`);
    rows.push([input, figure(performance.now() - start)]);
  };
  for (const [input, refusal, ask] of REQUESTS) {
    await using editor = new LeanEditor(CAPPED, cwd, env);
    await editor.initialize();
    const sessionId = await editor.newSession();
    await time(input, refusal, () => ask(editor, sessionId).then(() => "It was served.", messageOf));
    await editor.prompt(sessionId, "Still there?");
  }
  for (const [input, refusal, name, args, mib] of CALLS) {
    await using editor = new LeanEditor(lending(mib), cwd, env);
    await editor.initialize();
    const sessionId = await lendingSession(editor);
    await turnWithCall(gateway, editor, sessionId, { name: "project_read", args: { path: "few.txt" } });
    await time(input, refusal, () => turnWithCall(gateway, editor, sessionId, { name, args }));
  }
  for (const [input, refusal, method, calls] of METHODS) {
    await time(input, refusal, () => refusalOf(gateway.plugin, method, calls));
  }
  gateway.play = saying([JSON.stringify(RUNAWAY.text)]);
  for (const [input, refusal, line] of COMMANDS) {
    const command: Command = ["bash", "-c", line, "bash", ...CAPPED];
    await time(input, refusal, async () => (await run(command, { cwd, env, clearEnv: true })).stderr);
  }
  return rows;
}
