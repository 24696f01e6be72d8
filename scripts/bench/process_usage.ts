/** What a process and its descendants cost, as Linux counts it. */

const readProc = (path: string) => Deno.readTextFileSync(`/proc/${path}`);

/** A thread may end between being listed and being read. */
function readThread(thread: string, file: string): string {
  try {
    return readProc(`${thread}/${file}`);
  } catch {
    return "";
  }
}

function threadsOf(pid: number): string[] {
  return Array.from(Deno.readDirSync(`/proc/${pid}/task`), ({ name }) => `${pid}/task/${name}`);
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
export async function costOf(pid: number, work: () => Promise<unknown>): Promise<Cost> {
  const before = cpuNsByThread(pid);
  const start = performance.now();
  await work();
  const wallMs = performance.now() - start;
  const spent = [...cpuNsByThread(pid)].map(([thread, ns]) => Math.max(0, ns - (before.get(thread) ?? 0)));
  return { wallMs, cpuMs: spent.reduce((sum, ns) => sum + ns, 0) / 1e6 };
}
