/** The bridge's end of the two workers that hold what it may not: the project's files, and the right to run commands. */
import { type Caller, callerOf } from "../common/port_calls.ts";
import type { Folder, RunCommand } from "./folder.ts";

export interface DiskFolder extends Folder {
  makeFolderFor(path: string): Promise<void>;
}

export const DISK_METHODS = ["locate", "read", "write", "list", "search", "makeFolderFor"] as const;

export interface WorkerPorts {
  files: MessagePort;
  /** Absent where no command could be allowed. */
  commands?: { port: MessagePort; shell: string };
}

export class ProjectWorkers {
  readonly shell: { name: string; run: RunCommand } | undefined;
  readonly #keeper: Caller;
  readonly #disks = new Map<string, Promise<DiskFolder>>();

  constructor({ files, commands }: WorkerPorts) {
    this.#keeper = callerOf(files);
    if (!commands) return;
    const call = callerOf(commands.port);
    this.shell = {
      name: commands.shell,
      run: (request, watcher, signal) =>
        call("run", [request], { signal, onProgress: (text) => watcher.onOutput(text) }),
    };
  }

  /** Threads with the same folders share one. */
  diskOf(folders: string[]): Promise<DiskFolder> {
    const key = JSON.stringify(folders);
    const disk = this.#disks.get(key) ?? this.#keeper<MessagePort>("open", [folders]).then(diskBehind, (error) => {
      this.#disks.delete(key);
      throw error;
    });
    this.#disks.set(key, disk);
    return disk;
  }
}

function diskBehind(port: MessagePort): DiskFolder {
  const call = callerOf(port);
  const methods = DISK_METHODS.map((method) => [method, (...args: unknown[]) => call(method, args)]);
  return Object.fromEntries(methods);
}
