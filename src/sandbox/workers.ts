/** Sandboxed workers: starting one with a job, taking that job inside it, and one waiting for another. */
import { type Grants, permissionsOf } from "./grants.ts";

type News = { loaded: true } | { settled: true } | { result: unknown };

export interface SandboxedWorker<Result> {
  /** Resolves when the worker runs its own code. Revoking the main thread's permissions sooner breaks its start. */
  loaded: Promise<void>;
  /** Resolves when the worker says that no other will have to take its place. */
  settled: Promise<void>;
  result: Promise<Result>;
  end(): void;
}

export function startWorker<Result>(
  entry: URL | string,
  grants: Grants,
  job: unknown,
  ports: MessagePort[] = [],
): SandboxedWorker<Result> {
  const worker = new Worker(entry, { type: "module", deno: { permissions: permissionsOf(grants) } });
  const loaded = Promise.withResolvers<void>();
  const settled = Promise.withResolvers<void>();
  const result = Promise.withResolvers<Result>();
  worker.onmessage = ({ data }: MessageEvent<News>) => {
    if ("result" in data) return result.resolve(data.result as Result);
    if ("settled" in data) return settled.resolve();
    loaded.resolve();
  };
  worker.onerror = (event) => {
    event.preventDefault();
    loaded.resolve();
    result.reject(new Error(event.message));
  };
  worker.postMessage(job, ports);
  return { loaded: loaded.promise, settled: settled.promise, result: result.promise, end: () => worker.terminate() };
}

export function revokeOwnPermissions(): void {
  for (const name of ["net", "read", "write", "env", "run", "sys", "ffi", "import"] as const) {
    Deno.permissions.revokeSync({ name });
  }
}

const parent = globalThis as unknown as Pick<Worker, "onmessage" | "postMessage">;
const report = (message: News) => parent.postMessage(message);

export function reportSettled(): void {
  report({ settled: true });
}

/**
 * Inside a worker: takes the job, does it, and reports the result. The job is already on its way, and would be lost
 * if the entry awaited anything before this call.
 */
export function serveJob<Job>(perform: (job: Job) => Promise<unknown>): void {
  parent.onmessage = async ({ data }: MessageEvent<Job>) => report({ result: await perform(data) });
  report({ loaded: true });
}

/** Lets one worker wait for another. Shared memory passes between them inside a job's plain input. */
export type Latch = Int32Array<SharedArrayBuffer>;

export function newLatch(): Latch {
  return new Int32Array(new SharedArrayBuffer(4));
}

export function open(latch: Latch): void {
  Atomics.store(latch, 0, 1);
  Atomics.notify(latch, 0);
}

export async function opened(latch: Latch, longestMs: number): Promise<void> {
  await Atomics.waitAsync(latch, 0, 0, longestMs).value;
}
