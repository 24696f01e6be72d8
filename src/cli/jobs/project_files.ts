/**
 * Holds the project's files, and has no network.
 *
 * An editor names its folders only once the main thread has given up its rights. So there this worker is a keeper: it
 * is told nothing but the names of folders, and starts a copy of itself that may reach just those. Deno 2.9
 * holds such a copy for a second, in case a debugger comes. Only the main thread's workers start at once.
 * @module
 */
import { Failure, fileFaultOf } from "../../common/errors.ts";
import { isOnShare, pathWithin } from "../../common/paths.ts";
import { serveCalls } from "../../common/port_calls.ts";
import { ON_A_SHARE, SHARE_REMEDY } from "../../common/windows.ts";
import { Disk } from "../../project/disk.ts";
import { DISK_METHODS } from "../../project/workers.ts";
import { startWorker } from "../../sandbox/workers.ts";
import { serveAsWorker } from "../worker.ts";

export interface ProjectFilesJob {
  port: MessagePort;
  /** All that this worker may reach. Absent for a keeper. */
  roots?: string[];
  /** Given where the port is for these folders' files at once. */
  folders?: string[];
  /** Files of claw-acp's own that count as sensitive, should they lie in the project. */
  guarded: string[];
}

export function run({ port, roots, folders, guarded }: ProjectFilesJob): Promise<never> {
  const serveDisk = (port: MessagePort, folders: string[]) => {
    const disk = new Disk({ folders, guarded });
    serveCalls(port, (name, args) => Reflect.apply(disk[DISK_METHODS.find((each) => each === name)!], disk, args));
  };
  async function open(folders: string[]): Promise<MessagePort> {
    const stray = roots && folders.find((folder) => !pathWithin(roots[0]!, folder, roots));
    if (stray) {
      throw new Failure("invalid", `${stray} is outside ${roots[0]}, the only folder that this claw-acp may lend.`);
    }
    const spellings = [...folders, ...folders.map(realFolder)];
    const { port1, port2 } = new MessageChannel();
    if (roots) serveDisk(port1, folders);
    else {
      const job: ProjectFilesJob = { port: port1, folders, guarded };
      await startWorker(import.meta.url, { read: spellings, write: spellings }, job, [port1]).loaded;
    }
    return port2;
  }
  if (folders) serveDisk(port, folders);
  else serveCalls(port, (_, [folders]) => open(folders as string[]));
  return new Promise(() => {});
}

function realFolder(folder: string): string {
  if (isOnShare(folder)) throw new Failure("invalid", `Cannot lend ${folder}: it ${ON_A_SHARE}.`, SHARE_REMEDY);
  try {
    if (Deno.statSync(folder).isDirectory) return Deno.realPathSync(folder);
    throw new Error("it is not a folder");
  } catch (error) {
    throw new Failure("invalid", `Cannot lend ${folder}: ${fileFaultOf(error)}.`, "Open a folder on this machine.");
  }
}

serveAsWorker(run);
