/** The built executable beside `openclaw acp`, with one real gateway at the other end of a far line. */
import { setTimeout as delay } from "node:timers/promises";
import { openClawEnv } from "../../harness/gateway_config.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { type Gateway, script, Workbench } from "../../harness/mod.ts";
import type { Command } from "../../harness/run.ts";
import { EXECUTABLE } from "../project.ts";
import { type Crossing, FarLine } from "./far_line.ts";
import { answerTextOf, LeanEditor } from "./lean_editor.ts";
import { figure } from "./report.ts";
import { serveSockets } from "./socket_server.ts";

const ROUND_TRIP_MS = 300;
/** Lets what follows one step in the background end before the next. */
const REST_MS = 3_000;
const LONG_THREAD = { key: "agent:main:long", turns: 40 };

type Start = (home: string, url: string, ...flags: string[]) => LeanEditor;

export async function compareOnFarLine(gateway: Gateway): Promise<string[][]> {
  await using workbench = new Workbench();
  workbench.file("project/a.txt", "one\n");
  const starter = (command: Command): Start => (home, url, ...flags) => {
    const env = { ...openClawEnv(gateway.openclaw[0], workbench.folder(home)), XDG_CACHE_HOME: userCacheFolder() };
    return new LeanEditor(
      [...command, "--url", url, "--token-file", gateway.tokenFile, ...flags],
      workbench.project,
      env,
    );
  };
  await using near = starter([EXECUTABLE])("near", gateway.url, "--session", LONG_THREAD.key, "--no-live");
  await near.initialize();
  const long = await near.newSession();
  const nearTurn = (kb: number) => near.prompt(long, script({ text: "word ".repeat(kb * 200) }));
  for (let turn = 0; turn < LONG_THREAD.turns; turn++) await nearTurn(4);

  const ours = await measure(gateway, starter([EXECUTABLE]), "ours", () => nearTurn(4));
  const theirs = await measure(gateway, starter([...gateway.openclaw, "acp"]), "theirs", () => nearTurn(4));
  const cell = ({ ms, trips, kb }: Crossing) => `${trips} / ${figure(ms)} ms / ${Math.round(kb)} KB`;
  return [
    ["Trips / time / from the gateway", "claw-acp", `\`openclaw acp\` ${gateway.version}`],
    ...[...ours].map(([title, crossing]) => [title, cell(crossing), cell(theirs.get(title)!)]),
    ["`run`, in total", cell(await measureRun(gateway, workbench)), "Has none"],
  ];
}

async function measureRun(gateway: Gateway, workbench: Workbench): Promise<Crossing> {
  const line = new FarLine(gateway.url, ROUND_TRIP_MS);
  using server = await serveSockets(line.accept);
  const from = performance.now();
  const connection = ["--url", server.url, "--token-file", gateway.tokenFile];
  const { code, stderr } = await workbench.run(["run", ...connection, script({ text: "Yes." })]);
  if (code !== 0) throw new Error(`run failed: ${stderr}`);
  return line.between(from);
}

async function measure(gateway: Gateway, start: Start, home: string, turnElsewhere: () => Promise<unknown>) {
  const line = new FarLine(gateway.url, ROUND_TRIP_MS);
  using server = await serveSockets(line.accept);
  const crossings = new Map<string, Crossing>();
  async function step(title: string, work: () => Promise<unknown>): Promise<void> {
    await delay(REST_MS);
    const from = performance.now();
    await work();
    crossings.set(title, line.between(from));
  }

  await using editor = start(home, server.url);
  await editor.initialize();
  const id = await editor.newSession();
  for (const which of ["First", "A later"]) {
    await delay(REST_MS);
    const [from, words] = [performance.now(), [] as number[]];
    editor.onUpdate = (update) => answerTextOf(update) && words.push(performance.now());
    await editor.prompt(id, script({ text: ["One ", "two."], delayMs: 100 }));
    crossings.set(`${which} prompt to its first word`, line.between(from, words[0]));
    crossings.set(`${which} prompt's last word to its response`, line.between(words.at(-1)!));
  }
  const read = { think: "Hm.", text: "Looking.", tools: [{ name: "read", args: { path: "a.txt" } }] };
  await step("A turn with a tool call", () => editor.prompt(id, script(read, { text: "Seen." })));
  await step("Idle beside another session's answer of 4 KB", () => turnElsewhere().then(() => delay(REST_MS)));
  for (const title of ["`session/list`", "The same list again"]) {
    await step(title, () => editor.request("session/list", {}));
  }
  await step(`Load of ${LONG_THREAD.turns} turns that it has not seen`, () => editor.load(LONG_THREAD.key));
  await step("The same thread again", () => editor.load(LONG_THREAD.key));
  return crossings;
}
