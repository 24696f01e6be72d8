/** Calls from one worker to another, which can report progress and be cancelled. A `Failure` arrives as one. */
import { Failure, type FailureKind, messageOf } from "./errors.ts";

export interface CallOptions {
  signal?: AbortSignal;
  onProgress?(news: string): void;
}

type Request = { id: number; method: string; args: unknown[] } | { id: number; cancel: true };
type Reply =
  & { id: number }
  & ({ progress: string } | { value: unknown } | { kind: FailureKind; reason: string; remedy: string });

export type Caller = <Value>(method: string, args: unknown[], options?: CallOptions) => Promise<Value>;

export function callerOf(port: MessagePort): Caller {
  const waiting = new Map<number, PromiseWithResolvers<unknown> & CallOptions>();
  let lastId = 0;
  port.onmessage = ({ data }: MessageEvent<Reply>) => {
    const call = waiting.get(data.id);
    if ("progress" in data) call?.onProgress?.(data.progress);
    else if ("value" in data) call?.resolve(data.value);
    else call?.reject(new Failure(data.kind, data.reason, data.remedy));
  };
  return async <Value>(method: string, args: unknown[], { signal, onProgress }: CallOptions = {}) => {
    signal?.throwIfAborted();
    const id = ++lastId;
    const reply = Promise.withResolvers<unknown>();
    // The reply still comes, once the work has stopped.
    const cancel = () => port.postMessage({ id, cancel: true } satisfies Request);
    waiting.set(id, { ...reply, onProgress });
    signal?.addEventListener("abort", cancel);
    port.postMessage({ id, method, args } satisfies Request);
    try {
      return await reply.promise as Value;
    } finally {
      waiting.delete(id);
      signal?.removeEventListener("abort", cancel);
    }
  };
}

/** A port that `serve` gives is moved to the caller. */
export function serveCalls(
  port: MessagePort,
  serve: (method: string, args: unknown[], options: Required<CallOptions>) => unknown,
): void {
  const working = new Map<number, AbortController>();
  const post = (reply: Reply, moved: Transferable[] = []) => port.postMessage(reply, moved);
  port.onmessage = async ({ data }: MessageEvent<Request>) => {
    const { id } = data;
    if ("cancel" in data) return working.get(id)?.abort();
    const stop = new AbortController();
    working.set(id, stop);
    try {
      const onProgress = (progress: string) => post({ id, progress });
      const value = await serve(data.method, data.args, { signal: stop.signal, onProgress });
      post({ id, value }, value instanceof MessagePort ? [value] : []);
    } catch (error) {
      const { kind, reason, remedy } = error instanceof Failure ? error : new Failure("failed", messageOf(error));
      post({ id, kind, reason, remedy });
    } finally {
      working.delete(id);
    }
  };
}
