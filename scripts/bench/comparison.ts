/** The built executable beside `openclaw acp`, taking turns on one real gateway. */
import { setTimeout as delay } from "node:timers/promises";
import { openClawEnv } from "../../harness/gateway_config.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { type Gateway, script, Workbench } from "../../harness/mod.ts";
import type { Command } from "../../harness/run.ts";
import { EXECUTABLE } from "../project.ts";
import { answerTextOf, checkArrived, LeanEditor } from "./lean_editor.ts";
import { costOf, peakMemoryMb } from "./process_usage.ts";
import { Relay } from "./relay.ts";
import { figure } from "./report.ts";
import { quantile, sideBySide } from "./side_by_side.ts";
import { serveSockets } from "./socket_server.ts";

const PACED = { chunks: 300, gapMs: 10 };
const BURST = { chunks: 2_000, gapMs: 0 };

const MEASURES = [
  { name: "initialize", title: "Start to `initialize`", unit: "ms" },
  { name: "session", title: "Start to an open session", unit: "ms" },
  { name: "memory", title: "Peak memory after a turn", unit: "MB" },
  { name: "chunkCpu", title: "CPU for a chunk", unit: "ms" },
  { name: "delayP50", title: "Chunk delay, p50", unit: "ms" },
  { name: "delayP99", title: "Chunk delay, p99", unit: "ms" },
  { name: "burst", title: `A burst of ${figure(BURST.chunks)} chunks`, unit: "ms" },
] as const;

type Sample = Record<typeof MEASURES[number]["name"], number>;

export async function compareBridges(gateway: Gateway): Promise<string[][]> {
  await using workbench = new Workbench();
  const relay = new Relay(gateway.url);
  using server = await serveSockets(relay.accept);

  async function sampleOf(command: Command, home: string): Promise<Sample> {
    const env = { ...openClawEnv(gateway.openclaw[0], workbench.folder(home)), XDG_CACHE_HOME: userCacheFolder() };
    const flags = ["--url", server.url, "--token-file", gateway.tokenFile];
    await using editor = new LeanEditor([...command, ...flags], workbench.project, env);
    return await measure(editor, relay);
  }

  return await sideBySide(MEASURES, {
    heading: ["claw-acp", `\`openclaw acp\` ${gateway.version}`],
    ours: () => sampleOf([EXECUTABLE], "ours"),
    theirs: () => sampleOf([...gateway.openclaw, "acp"], "theirs"),
  });
}

async function measure(editor: LeanEditor, relay: Relay): Promise<Sample> {
  await editor.initialize();
  const initialize = performance.now() - editor.startedAt;
  const sessionId = await editor.newSession();
  const session = performance.now() - editor.startedAt;
  checkArrived(await editor.prompt(sessionId, script({ text: "Hello." })), "Hello.");
  const memory = peakMemoryMb(editor.pid);
  const { cpuMs, delays } = await stream(editor, relay, PACED);
  const { lastChunkMs } = await stream(editor, relay, BURST);
  return {
    initialize,
    session,
    memory,
    chunkCpu: cpuMs / PACED.chunks,
    delayP50: quantile(delays, 0.5),
    delayP99: quantile(delays, 0.99),
    burst: lastChunkMs,
  };
}

interface Streamed {
  cpuMs: number;
  /** Of each chunk, from the relay to the editor. */
  delays: number[];
  /** Since the prompt. What follows the last chunk is left out: the gateway has no usage to give for such a run. */
  lastChunkMs: number;
}

/** Each chunk is one numbered word, so it can be timed however a bridge joins them. */
async function stream(editor: LeanEditor, relay: Relay, { chunks, gapMs }: typeof PACED): Promise<Streamed> {
  const words = Array.from({ length: chunks }, (_, index) => index === 0 ? "w0" : ` w${index}`);
  const sentAt: number[] = [];
  const shownAt: number[] = [];
  const sessionId = await editor.newSession();
  relay.play = async (run) => {
    for (const word of words) {
      sentAt.push(performance.now());
      await run.say(word);
      if (gapMs) await delay(gapMs);
    }
  };
  editor.onUpdate = (update) => {
    const now = performance.now();
    for (const index of answerTextOf(update).match(/\d+/g) ?? []) shownAt[Number(index)] = now;
  };
  const start = performance.now();
  const turn = async () => checkArrived(await editor.prompt(sessionId, "Count."), words.join(""));
  const { cpuMs } = await costOf(editor.pid, turn);
  relay.play = undefined;
  return { cpuMs, delays: shownAt.map((at, index) => at - sentAt[index]!), lastChunkMs: shownAt.at(-1)! - start };
}
