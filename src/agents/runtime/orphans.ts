/**
 * Leaves no process behind. An agent is named so that, after a crash, it can be ended and a stranger with the same pid
 * is not. Agents give their shell commands process groups of their own, which a signal to the agent's group misses.
 * @module
 */
import { signalTree, type Subprocess } from "../../subprocess.ts";

/** Empty if nothing matches, or if there is no `ps`. */
function ps(...args: string[]): string {
  try {
    const { stdout } = new Deno.Command("ps", { args, env: { LC_ALL: "C", TZ: "UTC" } }).outputSync();
    return new TextDecoder().decode(stdout).trim();
  } catch {
    return "";
  }
}

const startTimeOf = (pid: number) => ps("-o", "lstart=", "-p", `${pid}`);

/** The process group that `leader` leads, and those of all its members' descendants. */
function groupsUnder(leader: number): Set<number> {
  const processes = ps("-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=").split("\n").map((line) => {
    const [pid = 0, parent = 0, group = 0] = line.trim().split(/\s+/).map(Number);
    return { pid, parent, group };
  });
  const groupOf = new Map(processes.map(({ pid, group }) => [pid, group]));
  const groups = new Set([leader]);
  for (const found of groups) {
    for (const { parent, group } of processes) if (groupOf.get(parent) === found) groups.add(group);
  }
  return groups;
}

/** Windows needs no help: there, the runtime's children end with it. */
export function canReap(): boolean {
  return Deno.build.os === "windows" || startTimeOf(Deno.pid) !== "";
}

/** The descendants are looked up first, while their parents still show whose they are. */
export async function stopWithDescendants(process: Subprocess): Promise<void> {
  const groups = groupsUnder(process.pid);
  groups.delete(process.pid);
  await process.stop();
  for (const group of groups) signalTree(group, "SIGKILL");
}

/** The start of process 1 stands for this boot, or this container. */
export function processName(pid: number): string {
  return [pid, startTimeOf(pid), startTimeOf(1)].join("|");
}

export function reapProcess(name: string): void {
  const [pid, started, booted] = name.split("|");
  if (!started || !(Number(pid) > 1) || booted !== startTimeOf(1)) return;
  // The leader may have gone and left its children. Its pid is not given out again while they keep its group alive.
  if (!["", started].includes(startTimeOf(Number(pid)))) return;
  for (const group of groupsUnder(Number(pid))) signalTree(group, "SIGKILL");
}
