/** Listing and searching a large project, beside ripgrep. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { createInterface } from "node:readline";
import { Readable } from "node:stream";
import { run } from "../../harness/run.ts";
import { makeTempFolder, removeFolder } from "../../harness/temp_folder.ts";
import type { Found } from "../../src/project/folder.ts";
import { runtimeFlags } from "../build/runtime_flags.ts";
import { PROJECT_ROOT } from "../project.ts";
import { type Cost, costOf } from "./process_usage.ts";
import { buildTree } from "./project_tree.ts";
import { figure } from "./report.ts";

const ALL_FILES = 40_000;
const RUNS = 3;

/** Each pattern is in one file of each package, so no search ends early. */
const QUERIES: [title: string, pattern?: string][] = [
  ["List"],
  ["Search for a word", "findTheNeedle"],
  ["Search for an expression", "(?i)function\\s+\\w+needle\\("],
  ["Search, line by line", "Needle\\W"],
];

/** Each figure is the median of a few runs. */
export async function compareProjectFiles(): Promise<string[][]> {
  await using cleanUp = new AsyncDisposableStack();
  const root = cleanUp.adopt(makeTempFolder("bench"), removeFolder);
  await buildTree(root, ALL_FILES);
  await using disk = serveDisk(root);
  await disk.ask({ path: ".gitignore" });

  const rows = [[`${figure(ALL_FILES)} files`, "CPU, ms", "ripgrep", "Times", "Wall, ms", "ripgrep", "Times"]];
  for (const [title, pattern] of QUERIES) {
    const [ours, theirs]: [Cost[], Cost[]] = [[], []];
    for (let count = 0; count < RUNS; count++) {
      const { cost, lines } = await ripgrep(root, pattern);
      theirs.push(cost);
      ours.push(await costOf(disk.pid, async () => assertAgrees(await disk.ask({ path: ".", pattern }), lines)));
    }
    const compared = (unit: keyof Cost) => {
      const [our, their] = [median(ours, unit), median(theirs, unit)];
      return [our, their, our / their].map(figure);
    };
    rows.push([title, ...compared("cpuMs"), ...compared("wallMs")]);
  }
  return rows;
}

const median = (costs: Cost[], unit: keyof Cost) => costs.map((cost) => cost[unit]).sort((a, b) => a - b)[RUNS >> 1]!;

function assertAgrees({ lines, isCut, note }: Found, expected: string[]): void {
  if (isCut) assert.ok(note?.includes(` ${expected.length} files`), `ripgrep found ${expected.length}. ${note}`);
  else assert.deepEqual(lines.toSorted(), expected.toSorted());
}

async function ripgrep(cwd: string, pattern?: string): Promise<{ cost: Cost; lines: string[] }> {
  const query = pattern === undefined ? ["--files"] : ["--line-number", "--regexp", pattern];
  const command = ["rg", "--no-config", "--no-ignore-global", "--hidden", "--glob=!.git", ...query];
  const timed = 'TIMEFORMAT="%3R %3U %3S"; time "$@"';
  const { code, stdout, stderr } = await run(["bash", "-c", timed, "bash", ...command], { cwd, env: { LC_ALL: "C" } });
  assert.equal(code, 0, `ripgrep failed, or is not installed: ${stderr}`);
  const [wallMs = NaN, user = NaN, system = NaN] = stderr.split(" ").map((seconds) => Number(seconds) * 1_000);
  return { cost: { wallMs, cpuMs: user + system }, lines: stdout.trimEnd().split("\n") };
}

/** In a process with the executable's V8 flags, which may read only `root`. */
function serveDisk(root: string) {
  const v8Flags = runtimeFlags("compiled").filter((flag) => flag.startsWith("--v8-flags"));
  const server = join(PROJECT_ROOT, "scripts/bench/disk_server.ts");
  const args = ["run", "--no-prompt", ...v8Flags, `--allow-read=${root}`, server, root];
  const child = new Deno.Command(Deno.execPath(), { args, stdin: "piped", stdout: "piped" }).spawn();
  const queries = child.stdin.getWriter();
  const answers = createInterface(Readable.from(child.stdout))[Symbol.asyncIterator]();
  return {
    pid: child.pid,
    async ask(query: { path: string; pattern?: string }): Promise<Found> {
      await queries.write(new TextEncoder().encode(`${JSON.stringify(query)}\n`));
      return JSON.parse((await answers.next()).value!);
    },
    async [Symbol.asyncDispose]() {
      await queries.close();
      await child.status;
    },
  };
}
