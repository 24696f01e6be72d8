/** The user's project, in memory, behind the two workers of a bridge that was started with `--local`. */
import { basename, resolve } from "node:path";
import type { Dice } from "../../harness/dice.ts";
// The bridge loads this when it first lends, and loading takes real time.
import "../../src/bridge/lending/session_lender.ts";
import { serveCalls } from "../../src/common/port_calls.ts";
import { pause } from "../../src/common/waiting.ts";
import type { WorkerPorts } from "../../src/project/workers.ts";
import { FOLDER } from "./model_gateway.ts";

export class Machine {
  /** The id of the call, each time that a file was written or a command begun. */
  readonly effects: string[] = [];
  /** By the id of the call, whether the user allowed it. */
  readonly answers = new Map<string, boolean>();
  readonly #files = new Map<string, string>();

  constructor(private readonly dice: Dice) {}

  /** They end with their bridge. */
  workers(isKilled: () => boolean): WorkerPorts {
    const portTo = (methods) => {
      const [near, far] = [{}, {}];
      near.postMessage = (data) => setTimeout(() => far.onmessage({ data }));
      far.postMessage = (data) => setTimeout(() => near.onmessage({ data }));
      serveCalls(far, async (method, args, options) => {
        if (method !== "open") await pause(this.dice.between(0, this.dice.pick([2, 2, 200])));
        if (isKilled()) throw new Error("The worker has ended.");
        return methods[method](...args, options);
      });
      return near;
    };
    const disk = {
      locate: (path) => ({ path: resolve(FOLDER, path), name: basename(path), isSensitive: false }),
      read: (path) => path.endsWith(".txt") ? { kind: "text", text: this.#files.get(path) ?? "end\n" } : undefined,
      write: (path, _before, after) => {
        this.effects.push(basename(path, ".txt"));
        this.#files.set(path, after);
      },
    };
    const run = (request, options) => this.#run(request.command.replace("run ", ""), options);
    return { files: portTo({ open: () => portTo(disk) }), commands: { port: portTo({ run }), shell: "sh" } };
  }

  async #run(id: string, { signal, onProgress }) {
    signal.throwIfAborted();
    this.effects.push(id);
    onProgress("one\n");
    await pause(this.dice.between(0, this.dice.pick([200, 200, 20_000])), signal);
    signal.throwIfAborted();
    onProgress(`two ${id}`);
    return { output: `one\ntwo ${id}`, exit: { code: 0, signal: null }, timedOut: false };
  }
}
