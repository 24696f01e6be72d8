/** Naming a process so that, after a crash, its tree can be ended and a stranger with the same pid is not. */
import { signalTree } from "../../subprocess.ts";

/** Empty if there is no such process, or no way to tell. */
function startTimeOf(pid: number): string {
  try {
    const ps = new Deno.Command("ps", { args: ["-o", "lstart=", "-p", `${pid}`], env: { LC_ALL: "C", TZ: "UTC" } });
    return new TextDecoder().decode(ps.outputSync().stdout).trim();
  } catch {
    return "";
  }
}

/** Windows needs no help: there, the runtime's children end with it. */
export function canReap(): boolean {
  return Deno.build.os === "windows" || startTimeOf(Deno.pid) !== "";
}

/** The start of process 1 stands for this boot, or this container. */
export function processName(pid: number): string {
  return [pid, startTimeOf(pid), startTimeOf(1)].join("|");
}

export function reapProcess(name: string): void {
  const [pid, started, booted] = name.split("|");
  if (!started || !(Number(pid) > 1) || booted !== startTimeOf(1)) return;
  // The leader may have gone and left its children. Its pid is not given out again while they keep its group alive.
  if (["", started].includes(startTimeOf(Number(pid)))) signalTree(Number(pid), "SIGKILL");
}
