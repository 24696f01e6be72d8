/** The bridge's end of the two workers that hold what it may not: the project's files, and the right to run commands. */
import { type Caller, callerOf } from "../common/port_calls.ts";
import type { CommandEnd, CommandRequest, CommandWatcher, Shell } from "./command.ts";
import type { Folder } from "./folder.ts";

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
  readonly #commands: { call: Caller; name: string } | undefined;
  readonly #files: Caller;
  readonly #disks = new Map<string, Promise<DiskFolder>>();

  constructor({ files, commands }: WorkerPorts) {
    this.#files = callerOf(files);
    this.#commands = commands && { call: callerOf(commands.port), name: commands.shell };
  }

  /** One for each thread. */
  shell(): Shell | undefined {
    return this.#commands && new WorkerShell(this.#commands.name, this.#commands.call);
  }

  /** Threads with the same folders share one. */
  diskOf(folders: string[]): Promise<DiskFolder> {
    const key = JSON.stringify(folders);
    const disk = this.#disks.get(key) ?? this.#files<MessagePort>("open", [folders]).then(diskBehind, (error) => {
      this.#disks.delete(key);
      throw error;
    });
    this.#disks.set(key, disk);
    return disk;
  }
}

class WorkerShell implements Shell {
  readonly #closed = new AbortController();
  readonly #leftovers: Promise<unknown>[] = [];

  constructor(readonly name: string, private readonly caller: Caller) {}

  async run(request: CommandRequest, watcher: CommandWatcher, signal: AbortSignal): Promise<CommandEnd> {
    const onProgress = (text: string) => watcher.onOutput(text);
    const end = await this.caller<CommandEnd>("run", [request], { signal, onProgress });
    if (end.leftover) this.#leftovers.push(this.caller("watch", [end.leftover], this.#closed).catch(() => {}));
    return end;
  }

  close(): Promise<unknown> {
    this.#closed.abort();
    return Promise.all(this.#leftovers);
  }
}

function diskBehind(port: MessagePort): DiskFolder {
  const call = callerOf(port);
  const methods = DISK_METHODS.map((method) => [method, (...args: unknown[]) => call(method, args)]);
  return Object.fromEntries(methods);
}
