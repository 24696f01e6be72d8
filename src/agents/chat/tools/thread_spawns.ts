/**
 * `agent_spawn` with a thread. Making a thread and greeting it wait in the chat's queue like any post, which can take
 * longer than the gateway gives a tool. So a slow spawn is stored, answered, and finished afterwards.
 * @module
 */
import { messageOf } from "../../../common/errors.ts";
import { within } from "../../../common/waiting.ts";
import { isRetryable } from "../../../gateway/link/frames.ts";
import type { Binder } from "../binding/binder.ts";
import type { PendingSpawn } from "../checkpoints.ts";
import type { ChatContext } from "../context.ts";
import { oweOutcome } from "./outcomes.ts";

const LONGEST_WAIT_MS = 5_000;

export type Started = { sessionId: string; runId: string | null };

export class ThreadSpawns {
  readonly #underWay = new Map<string, Promise<Started>>();

  constructor(
    private readonly context: ChatContext,
    private readonly binder: Binder,
    private readonly longestWaitMs = LONGEST_WAIT_MS,
  ) {}

  /** Gives nothing if the thread is still being made. */
  async start(spawn: PendingSpawn): Promise<Started | undefined> {
    const work = this.#spawn(spawn);
    await within(this.longestWaitMs, work);
    if (!this.#underWay.has(spawn.key)) return await work;
    this.#store(spawn, true);
    this.#finish(spawn);
  }

  /** Takes up those that a lost connection or an earlier server has left. */
  resume(): void {
    for (const spawn of this.context.checkpoints.pendingSpawns()) this.#finish(spawn);
  }

  #spawn({ key, request, chat, tells }: PendingSpawn): Promise<Started> {
    const { plane } = this.context;
    const work = this.#underWay.get(key) ??
      this.binder.spawnInThread(key, request, chat, (placed) => {
        const started = plane.spawn(key, placed);
        if (started.runId && tells) oweOutcome(plane.store, started.runId, tells, chat.reference);
        return started;
      }).finally(() => this.#underWay.delete(key));
    this.#underWay.set(key, work);
    return work;
  }

  #finish(spawn: PendingSpawn): void {
    const { plane: { store }, gateway, log } = this.context;
    const { conversation } = spawn.chat;
    const report = (error: unknown) => {
      if (isRetryable(error) && !gateway.hello) return;
      const text = `The agent that was to work in a new thread was not started. ${messageOf(error)}`;
      store.once(`${spawn.key} failure`, () => store.append({ conversation }, { type: "note", text }));
      this.#store(spawn, false);
    };
    this.#spawn(spawn).then(() => this.#store(spawn, false), report)
      .catch((error) => log(`cannot finish a spawn in ${conversation}: ${messageOf(error)}`));
  }

  #store(spawn: PendingSpawn, isPending: boolean): void {
    const { checkpoints } = this.context;
    const { conversation, reference } = spawn.chat;
    const others = checkpoints.of(conversation).inbound.spawns?.filter(({ key }) => key !== spawn.key) ?? [];
    checkpoints.change(conversation, {
      outbound: { reference },
      inbound: { spawns: isPending ? [...others, spawn] : others },
    });
  }
}
