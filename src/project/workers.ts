/** The bridge's end of the two workers that hold what it may not: the project's files, and the right to run commands. */
import { type Caller, callerOf } from "../common/port_calls.ts";
import type { CommandEnd, Folder, RunCommand } from "./folder.ts";

export interface DiskFolder extends Folder {
  makeFolderFor(path: string): Promise<void>;
}

export const DISK_METHODS = ["locate", "read", "write", "list", "search", "makeFolderFor"] as const;

export interface WorkerPorts {
  files: MessagePort;
  /** Absent where no command could be allowed. */
  commands?: { port: MessagePort; shell: string };
}

export interface Shell {
  name: string;
  run: RunCommand;
  /** Ends what its commands have left running. */
  close?(): Promise<unknown>;
}

export class ProjectWorkers {
  readonly #commands: { call: Caller; name: string } | undefined;
  readonly #keeper: Caller;
  readonly #disks = new Map<string, Promise<DiskFolder>>();

  constructor({ files, commands }: WorkerPorts) {
    this.#keeper = callerOf(files);
    this.#commands = commands && { call: callerOf(commands.port), name: commands.shell };
  }

  /** One for each thread. */
  shell(): Shell | undefined {
    if (!this.#commands) return undefined;
    const { call, name } = this.#commands;
    const [closed, watched] = [new AbortController(), [] as Promise<unknown>[]];
    return {
      name,
      async run(request, watcher, signal) {
        const end = await call<CommandEnd>("run", [request], { signal, onProgress: (text) => watcher.onOutput(text) });
        if (end.leftover) watched.push(call("watch", [end.leftover], { signal: closed.signal }).catch(() => {}));
        return end;
      },
      close() {
        closed.abort();
        return Promise.all(watched);
      },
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
