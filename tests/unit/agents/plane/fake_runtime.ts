import type { AcpRuntime, SessionSpec } from "../../../../src/agents/runtime/runtime.ts";
import type { TurnEvent } from "../../../../src/turn/events.ts";

/** What outlives a crash of the server. */
export class Machine {
  readonly processes = new Set<string>();
  /** Every prompt that reached an agent. */
  readonly prompts: string[] = [];
}

export const MOVES = ["speak", "finish", "fail", "die", "ask"] as const;

/** Its agents do nothing, not even start, until a test moves them. */
export class FakeRuntime implements AcpRuntime {
  readonly #agents = new Map();
  #frozen = false;

  constructor(private readonly machine: Machine) {}

  /** A server that has crashed starts and ends nothing more. */
  freeze(): void {
    this.#frozen = true;
  }

  get busy(): string[] {
    return [...this.#agents].filter(([, { starting, turn }]) => starting || turn).map(([id]) => id);
  }

  move(id: string, move: typeof MOVES[number]): void {
    const agent = this.#agents.get(id);
    if (move === "die") return void this.close(id);
    if (agent.starting) {
      agent.starting.resolve();
      return agent.starting = undefined;
    }
    const { turn } = agent;
    if (move === "speak") {
      turn.events.enqueue({ type: "text_delta", channel: "answer", step: 0, offset: turn.said++, text: "." });
    } else if (move === "ask") {
      const request = { call: { name: "edit", title: "Edit", kind: "edit" }, options: [] };
      turn.choose(request, turn.over.signal).catch(() => {});
    } else if (move === "fail") this.#end(agent, { type: "turn_failed", message: "failed" });
    else this.#end(agent, { type: "turn_completed", reason: "end_turn" });
  }

  async ensureSession(id: string, { resume, onStarted }: SessionSpec): Promise<string> {
    if (this.#frozen) return await new Promise(() => {});
    if (this.#agents.has(id)) return this.#agents.get(id).sessionId;
    const agent = { process: crypto.randomUUID(), sessionId: resume ?? id, starting: Promise.withResolvers() };
    onStarted(agent.process);
    this.machine.processes.add(agent.process);
    this.#agents.set(id, agent);
    await agent.starting.promise;
    return agent.sessionId;
  }

  settings() {
    return {};
  }

  configure(): Promise<void> {
    return Promise.resolve();
  }

  submit(id: string, [{ text: prompt }], choose) {
    if (this.#frozen) throw new Error("crashed");
    const agent = this.#agents.get(id);
    // Two turns at once show as a prompt that came twice.
    this.machine.prompts.push(...agent.turn ? [prompt, prompt] : [prompt]);
    agent.stream = new ReadableStream({
      start: (events) => void (agent.turn = { events, choose, said: 0, over: new AbortController() }),
      cancel: () => {},
    });
    return [];
  }

  stream(id: string): AsyncIterable<TurnEvent> {
    return this.#agents.get(id).stream.values({ preventCancel: true });
  }

  steer(id: string): "joined" | undefined {
    return this.#agents.get(id)?.turn && "joined";
  }

  /** A turn ends when the test next moves it, as an agent takes its time to runControl. */
  cancel(id: string): void {
    if (this.#agents.get(id)?.starting) this.close(id);
  }

  close(id: string): Promise<void> {
    const agent = this.#agents.get(id);
    if (agent && !this.#frozen) {
      this.#agents.delete(id);
      this.machine.processes.delete(agent.process);
      agent.starting?.reject(new Error("did not start"));
      if (agent.turn) this.#end(agent, { type: "turn_failed", message: "gone" });
    }
    return Promise.resolve();
  }

  health(id: string): "running" | "stopped" {
    return this.#agents.has(id) ? "running" : "stopped";
  }

  reap(process: string): void {
    this.machine.processes.delete(process);
  }

  #end(agent, ending: TurnEvent): void {
    agent.turn.events.enqueue(ending);
    agent.turn.over.abort();
    agent.turn = undefined;
  }
}
