/** Runs each kind of load at its usual size and at ten times that, each time in a new process. */
import type { ClientCapabilities } from "@agentclientprotocol/sdk/unstable";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { Workbench } from "../../harness/mod.ts";
import { gatewayId } from "../../src/gateway/target.ts";
import { openLedger } from "../../src/ledger/schema.ts";
import { saveThread } from "../../src/ledger/threads.ts";
import { EXECUTABLE } from "../project.ts";
import { LeanEditor } from "./lean_editor.ts";
import { type Cost, costOf, peakMemoryMb } from "./process_usage.ts";
import { figure } from "./report.ts";
import { serveSockets } from "./socket_server.ts";
import { SyntheticGateway } from "./synthetic_gateway.ts";

export interface GrowthCase {
  /** Chooses it on the command line. */
  name: string;
  /** What its size counts. */
  unit: string;
  usualSize: number;
  /** Fails unless everything that was sent arrives. */
  run(trial: Trial, size: number): Promise<void>;
}

interface Sample extends Cost {
  bytes: number;
  memoryMb: number;
}

/** One case at one size. Only what it does in its one call of `measure` counts towards bytes, time and CPU. */
export class Trial {
  sample: Sample | undefined;

  constructor(readonly gateway: SyntheticGateway, readonly url: string, readonly workbench: Workbench) {}

  get ledgerDir(): string {
    return this.workbench.folder("ledger");
  }

  get flags(): string[] {
    return ["--url", this.url, "--ledger-dir", this.ledgerDir];
  }

  get env(): Record<string, string> {
    return { PATH: "/usr/bin:/bin", HOME: this.workbench.home, XDG_CACHE_HOME: userCacheFolder() };
  }

  /** Starts a bridge and gives it one short turn, so that loading its code is not measured. */
  async editor(capabilities?: ClientCapabilities, ...flags: string[]): Promise<LeanEditor> {
    const editor = new LeanEditor([EXECUTABLE, ...this.flags, ...flags], this.workbench.project, this.env);
    await editor.initialize(capabilities);
    await editor.prompt(await editor.newSession(), "Hello.");
    return editor;
  }

  /** Puts threads into the ledger and on the gateway, and gives their ids. */
  storeThreads(count: number): string[] {
    const ids = Array.from({ length: count }, () => crypto.randomUUID());
    using ledger = openLedger(this.ledgerDir, 5_000);
    ledger.transaction(() => {
      for (const id of ids) {
        const key = `agent:main:acp-bridge:${id}`;
        this.gateway.createSession(key);
        saveThread(ledger, gatewayId(this.url), { id, key, cwd: "/project", title: id, createdAt: 1, updatedAt: 1 });
      }
    });
    return ids;
  }

  async measure<Result>({ pid }: { pid: number }, work: () => Promise<Result>): Promise<Result> {
    const { sentBytes } = this.gateway;
    let result!: Result;
    const cost = await costOf(pid, async () => result = await work());
    this.sample = { ...cost, bytes: this.gateway.sentBytes - sentBytes, memoryMb: peakMemoryMb(pid) };
    return result;
  }

  /** For a figure that the table has no column for. */
  remark(text: string): void {
    console.error(`  At this size, ${text}.`);
  }
}

export async function measureGrowth(cases: readonly GrowthCase[]): Promise<string[][]> {
  const rows = [["Case", "Size", "Bytes handled, MB", "Time, ms", "CPU, ms", "Peak memory, MB"]];
  for (const each of cases) {
    console.error(`Measuring ${each.name}.`);
    const [usualSize, largeSize] = [each.usualSize, each.usualSize * 10];
    // A new executable compiles what a load needs into its code cache, which takes up to 30 MB.
    await sampleOf(each, usualSize);
    const [usual, large] = [await sampleOf(each, usualSize), await sampleOf(each, largeSize)];
    rows.push([
      `\`${each.name}\``,
      `${figure(usualSize)} → ${figure(largeSize)} ${each.unit}`,
      usual.bytes === 0 ? "" : growth(usual.bytes / 2 ** 20, large.bytes / 2 ** 20),
      ...(["wallMs", "cpuMs", "memoryMb"] as const).map((measure) => growth(usual[measure], large[measure])),
    ]);
  }
  return rows;
}

async function sampleOf({ name, run }: GrowthCase, size: number): Promise<Sample> {
  await using workbench = new Workbench();
  const gateway = new SyntheticGateway(workbench.folder("gateway"));
  using server = await serveSockets(gateway.accept);
  const trial = new Trial(gateway, server.url, workbench);
  await run(trial, size);
  if (!trial.sample) throw new Error(`The case ${name} has measured nothing.`);
  return trial.sample;
}

function growth(usual: number, large: number): string {
  return `${figure(usual)} → ${figure(large)}${usual > 0 ? ` (×${(large / usual).toFixed(1)})` : ""}`;
}
