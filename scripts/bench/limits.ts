/** Input far past each limit, given to a process that may use little memory and time. Only a refusal passes. */
import { messageOf } from "../../src/common/errors.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { Workbench } from "../../harness/mod.ts";
import { type Command, run } from "../../harness/run.ts";
import { EXECUTABLE } from "../project.ts";
import { LeanEditor } from "./lean_editor.ts";
import { figure } from "./report.ts";
import { serveSockets } from "./socket_server.ts";
import { SyntheticGateway } from "./synthetic_gateway.ts";

const MIB = 2 ** 20;
/** V8 reserves 512 MiB for the code of each of the two threads, which counts although it is never used. */
const MEMORY_CAP = (2 * 512 + 384) * MIB;
const CAPPED: Command = ["timeout", "--signal=KILL", "10", "prlimit", `--data=${MEMORY_CAP}`, EXECUTABLE];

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

/** Shell lines, in which `"$@"` is the capped executable. */
const COMMANDS: [input: string, refusal: RegExp, line: string][] = [
  ["Endless stdin", /2 MiB/, 'yes | "$@" run'],
  ["An endless token file", /2 MiB/, '"$@" run Go. --token-file <(yes)'],
  ["A file of 1 GiB to attach", /25 MiB/, 'truncate -s 1G big; "$@" run Go. --file big'],
  ["A ledger of 1 GiB to import", /64 MiB/, 'truncate -s 1G big; "$@" ledger import big'],
  ["A configuration nested 100,000 deep", /100 deep/, '"$@" agents serve --config deep.json5'],
  ["A configuration that includes itself", /10 deep/, '"$@" agents serve --config loop.json5'],
];

export async function tryLimits(): Promise<string[][]> {
  await using workbench = new Workbench();
  using server = await serveSockets(new SyntheticGateway(workbench.folder("gateway")).accept);
  const { project: cwd, home } = workbench;
  const env = {
    PATH: "/usr/bin:/bin",
    HOME: home,
    XDG_CACHE_HOME: userCacheFolder(),
    OPENCLAW_GATEWAY_URL: server.url,
  };
  workbench.file("project/deep.json5", nested(100_000));
  workbench.file("project/loop.json5", '{ $include: "loop.json5" }');

  const rows = [["Input", "Refused in, ms"]];
  const time = async (input: string, refusal: RegExp, outcome: () => Promise<string>) => {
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
  for (const [input, refusal, line] of COMMANDS) {
    const command: Command = ["bash", "-c", line, "bash", ...CAPPED];
    await time(input, refusal, async () => (await run(command, { cwd, env, clearEnv: true })).stderr);
  }
  return rows;
}
