/** What a process and its descendants cost, as Linux counts it. */
import { setTimeout as delay } from "node:timers/promises";

/** A process is at rest once it has used next to no CPU for longer than the ledger waits between its writes. */
const REST = { ms: 300, mostCpuMs: 6 };
const LONGEST_AFTERMATH_MS = 60_000;

const readProc = (path: string) => Deno.readTextFileSync(`/proc/${path}`);

/** A thread may end between being listed and being read. */
function readThread(thread: string, file: string): string {
  try {
    return readProc(`${thread}/${file}`);
  } catch {
    return "";
  }
}

/** So may a child. */
function threadsOf(pid: number): string[] {
  try {
    return Array.from(Deno.readDirSync(`/proc/${pid}/task`), ({ name }) => `${pid}/task/${name}`);
  } catch {
    return [];
  }
}

function familyOf(pid: number): number[] {
  const children = threadsOf(pid).flatMap((thread) => readThread(thread, "children").match(/\d+/g) ?? []);
  return [pid, ...children.map(Number).flatMap(familyOf)];
}

export function peakMemoryMb(pid: number): number {
  const peakKb = (member: number) => Number(readProc(`${member}/status`).match(/^VmHWM:\s*(\d+)/m)?.[1]);
  return familyOf(pid).reduce((sum, member) => sum + peakKb(member), 0) / 1024;
}

function cpuNsByThread(pid: number): Map<string, number> {
  const threads = familyOf(pid).flatMap(threadsOf);
  return new Map(threads.map((thread) => [thread, parseInt(readThread(thread, "schedstat")) || 0]));
}

export interface Cost {
  wallMs: number;
  cpuMs: number;
}

/** CPU is summed by thread: the count for a whole process moves in steps of 10 ms. */
function cpuMeter(pid: number): () => number {
  const before = cpuNsByThread(pid);
  if (before.size === 0) throw new Error(`Process ${pid} has ended, and cannot be measured.`);
  return () =>
    cpuNsByThread(pid).entries().reduce((sum, [thread, ns]) => sum + Math.max(0, ns - (before.get(thread) ?? 0)), 0) /
    1e6;
}

/**
 * Every measured load ends here. Its time ends with `work`, when all has arrived. Its CPU is counted until the process
 * is at rest, so that what it puts off until after its answer counts too.
 */
export async function costOf(pid: number, work: () => Promise<unknown>): Promise<Cost> {
  const spentMs = cpuMeter(pid);
  const start = performance.now();
  await work();
  const wallMs = performance.now() - start;
  for (let waitedMs = 0; waitedMs < LONGEST_AFTERMATH_MS; waitedMs += REST.ms) {
    const spentSinceMs = cpuMeter(pid);
    await delay(REST.ms);
    if (spentSinceMs() <= REST.mostCpuMs) return { wallMs, cpuMs: spentMs() };
  }
  throw new Error(`Process ${pid} was still at work ${LONGEST_AFTERMATH_MS / 1000} s after its load.`);
}
