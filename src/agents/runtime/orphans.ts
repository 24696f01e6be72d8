/**
 * Leaves no process behind. An agent is named so that, after a crash, it can be ended and a stranger with the same pid
 * is not. Agents give their shell commands process groups of their own, which a signal to the agent's group misses.
 * @module
 */
import { signalTree, type Subprocess } from "../../common/subprocess.ts";

const EVERY_PROCESS = ["-A", "-o", "pid=", "-o", "ppid=", "-o", "pgid=", "-o", "lstart="];

/** A `ps` on Windows is Git's or Cygwin's, whose ids are not the system's. */
function ps(args: string[]): Deno.Command {
  if (Deno.build.os === "windows") throw new Deno.errors.NotSupported("ps");
  return new Deno.Command("ps", { args, env: { LC_ALL: "C", TZ: "UTC" } });
}

const textOf = ({ stdout }: Deno.CommandOutput) => new TextDecoder().decode(stdout).trim();

/** For the start of an agent or of the server. Empty if nothing matches, or if there is no `ps`. */
function psNow(args: string[]): string {
  try {
    return textOf(ps(args).outputSync());
  } catch {
    return "";
  }
}

/** One line for each process. Empty if there is no `ps`. */
export async function processTable(): Promise<string> {
  try {
    return textOf(await ps(EVERY_PROCESS).output());
  } catch {
    return "";
  }
}

const startTimeOf = (pid: number) => psNow(["-o", "lstart=", "-p", `${pid}`]);

/**
 * The process groups under the agent that `name` names, each with its leader's pid and start while that lives: the
 * agent's own, those whose leaders the name lists, and those of all their members' descendants.
 */
function groupsUnder(name: string, table: string): Map<number, string | undefined> {
  const [agent, , , ...listed] = name.split("|");
  const processes = table.split("\n").map((line) => {
    const [pid, parent, group, ...started] = line.trim().split(/\s+/);
    return { pid: Number(pid), parent: Number(parent), group: Number(group), id: [pid, ...started].join(" ") };
  });
  const byPid = new Map(processes.map((process) => [process.pid, process]));
  const groups = new Set([Number(agent), ...processes.filter(({ id }) => listed.includes(id)).map(({ pid }) => pid)]);
  for (const found of groups) {
    for (const { parent, group } of processes) if (byPid.get(parent)?.group === found) groups.add(group);
  }
  return new Map([...groups].map((group) => [group, byPid.get(group)?.id]));
}

/** What becomes of the agents after a crash. Undefined if nothing ends them. For Windows, see process_tree.ts. */
export function fateOfOrphans(os = Deno.build.os): string | undefined {
  if (os === "windows") return "Windows ends the agents with the server, also after a crash.";
  return startTimeOf(Deno.pid) ? "Agents that a crash leaves are ended at the next start." : undefined;
}

/** The descendants are looked up first, while their parents still show whose they are. */
export async function stopWithDescendants({ process, name }: { process: Subprocess; name: string }): Promise<void> {
  const groups = groupsUnder(name, await processTable());
  groups.delete(process.pid);
  await process.stop();
  for (const group of groups.keys()) signalTree(group, "SIGKILL");
}

/** The start of process 1 stands for this boot, or this container. */
export function processName(pid: number): string {
  return [pid, startTimeOf(pid), startTimeOf(1)].join("|");
}

/** Lists the leaders of the agent's other groups in its name. Once it has gone, nothing else shows whose they are. */
export function withDescendants(name: string, table: string): string {
  const [, ...leaders] = groupsUnder(name, table).values();
  return [...name.split("|").slice(0, 3), ...leaders.filter(Boolean)].join("|");
}

export function reapProcess(name: string): void {
  const [pid, started, booted] = name.split("|");
  if (!started || !(Number(pid) > 1) || booted !== startTimeOf(1)) return;
  // The leader may have gone and left its children. Its pid is not given out again while they keep its group alive.
  if (!["", started].includes(startTimeOf(Number(pid)))) return;
  for (const group of groupsUnder(name, psNow(EVERY_PROCESS)).keys()) signalTree(group, "SIGKILL");
}
