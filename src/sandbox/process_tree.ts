/**
 * On Windows, makes the system end all of this process's descendants with it, however it ends. By itself the runtime
 * does that only for direct children, and behind a `.cmd` the direct child is just cmd.
 * @module
 */
import { Failure } from "../common/errors.ts";

const KERNEL = {
  CreateJobObjectW: { parameters: ["pointer", "pointer"], result: "pointer" },
  SetInformationJobObject: { parameters: ["pointer", "i32", "buffer", "u32"], result: "i32" },
  AssignProcessToJobObject: { parameters: ["pointer", "pointer"], result: "i32" },
  GetCurrentProcess: { parameters: [], result: "pointer" },
} as const;

/** Of JOBOBJECT_EXTENDED_LIMIT_INFORMATION on a 64-bit system. */
const [EXTENDED_LIMITS, LIMITS_BYTES, FLAGS_OFFSET] = [9, 144, 16];
const KILL_ON_JOB_CLOSE = 0x2000;

/** The job's only handle is never closed, so it goes when the process does. */
export function tieDescendants(kernel = Deno.dlopen("kernel32.dll", KERNEL).symbols): void {
  const limits = new Uint8Array(LIMITS_BYTES);
  new DataView(limits.buffer).setUint32(FLAGS_OFFSET, KILL_ON_JOB_CLOSE, true);
  const job = kernel.CreateJobObjectW(null, null);
  const isTied = job && kernel.SetInformationJobObject(job, EXTENDED_LIMITS, limits, limits.length) &&
    kernel.AssignProcessToJobObject(job, kernel.GetCurrentProcess());
  if (isTied) return;
  throw new Failure(
    "failed",
    "Windows refused a job object, without which the programs that claw-acp starts could outlive it.",
    "Start claw-acp from a terminal, or from another program that does not confine it.",
  );
}

/** Not where the screen may start the user's own editor, which can have other work open. */
export function needsTie(jobs: { name: string; grants: { subprocesses?: boolean } }[], os: string): boolean {
  const starters = jobs.filter(({ grants }) => grants.subprocesses).map(({ name }) => name);
  return os === "windows" && starters.length > 0 && !starters.includes("screen");
}
