/** The backend that drives any ACP agent on stdio, one process for each session. */
import type { AgentClient, TurnHandlers } from "../../client/agent_client.ts";
import { startAgent } from "../../client/agent_process.ts";
import { type ContentBlock, deliverable } from "../../client/attachments.ts";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import type { Subprocess } from "../../common/subprocess.ts";
import { isEnding, type TurnEvent } from "../../turn/events.ts";
import { AgentSettings } from "./agent_settings.ts";
import { processName, reapProcess, stopWithDescendants, withDescendants } from "./orphans.ts";
import type { AcpRuntime, SessionSpec, SettingKind, Settings, Steering } from "./runtime.ts";
import { SteerableTurn } from "./steerable_turn.ts";

/** A first start through `npx` downloads the agent. */
const START_DEADLINE_MS = 180_000;
/** An agent that has not ended its turn this long after a cancel is stopped. */
const CANCEL_DEADLINE_MS = 10_000;
/** How often a working agent's descendants are looked up. */
const CENSUS_MS = 2_000;

interface Agent {
  client: AgentClient;
  process: Subprocess;
  name: string;
  onStarted: SessionSpec["onStarted"];
  sessionId?: string;
  settings?: AgentSettings;
  turn?: { events: ReadableStream<TurnEvent>; cancel: AbortController; work: SteerableTurn };
}

export class StdioRuntime implements AcpRuntime {
  readonly #agents = new Map<string, Agent>();

  /** `environment` is what every agent inherits. It holds none of the gateway's secrets. */
  constructor(private readonly environment: Record<string, string>) {}

  async ensureSession(id: string, spec: SessionSpec): Promise<string> {
    const { agent: { command, env }, cwd, resume, onStarted } = spec;
    const running = this.#agents.get(id);
    if (running?.sessionId && !running.client.isClosed) return running.sessionId;
    if (running) stopWithDescendants(running);
    const { client, process } = startAgent({ argv: command, cwd, env: { ...this.environment, ...env } }, {
      onUpdate: (update) => agent.settings?.hear(update),
    });
    const agent: Agent = { client, process, name: processName(process.pid), onStarted };
    this.#agents.set(id, agent);
    onStarted(agent.name);
    const deadline = setTimeout(() => stopWithDescendants(agent), START_DEADLINE_MS);
    try {
      await agent.client.initialize();
      const resumed = resume &&
        await client.resumeSession(resume, cwd).then((reply) => ({ ...reply, sessionId: resume }), () => undefined);
      const opened = resumed || await client.newSession(cwd);
      agent.settings = new AgentSettings(client, opened, spec.onChanged);
      return agent.sessionId = opened.sessionId;
    } catch (error) {
      await this.close(id);
      const lastLine = agent.process.stderrTail.split("\n").at(-1);
      throw new Failure("failed", `${command[0]} did not start. ${sentence(messageOf(error))}`, lastLine, {
        cause: error,
      });
    } finally {
      clearTimeout(deadline);
    }
  }

  settings(id: string): Settings {
    return this.#agents.get(id)?.settings?.current ?? {};
  }

  async configure(id: string, kind: SettingKind, value: string): Promise<void> {
    const settings = this.#agents.get(id)?.settings;
    if (!settings) throw new Failure("failed", "The agent has stopped.");
    await settings.set(kind, value);
  }

  submit(id: string, prompt: ContentBlock[], choose: TurnHandlers["choose"]): ContentBlock[] {
    const agent = this.#agents.get(id);
    if (!agent?.sessionId) throw new Failure("failed", "The agent has stopped.");
    const { readable: events, writable } = new TransformStream<TurnEvent, TurnEvent>();
    const writer = writable.getWriter();
    const onEvent = (event: TurnEvent) => {
      if (isEnding(event)) this.#noteDescendants(id);
      writer.write(event).catch(() => {});
      if (isEnding(event)) writer.close().catch(() => {});
    };
    const cancel = new AbortController();
    const census = setInterval(() => this.#noteDescendants(id), CENSUS_MS);
    const blocks = prompt.map((block) => deliverable(block, agent.client.promptCapabilities));
    const taken = blocks.filter((block) => block !== undefined);
    const work = new SteerableTurn(agent.client, agent.sessionId, taken, { onEvent, choose }, cancel.signal);
    work.done.finally(() => clearInterval(census));
    agent.turn = { events, cancel, work };
    return prompt.filter((_, index) => !blocks[index]);
  }

  stream(id: string): AsyncIterable<TurnEvent> {
    return this.#agents.get(id)?.turn?.events ?? ReadableStream.from([]);
  }

  steer(id: string, text: string): Steering | undefined {
    return this.#agents.get(id)?.turn?.work.steer({ type: "text", text });
  }

  cancel(id: string): void {
    const agent = this.#agents.get(id);
    if (!agent) return;
    if (!agent.sessionId) return void stopWithDescendants(agent);
    if (!agent.turn || agent.turn.cancel.signal.aborted) return;
    agent.turn.cancel.abort();
    const deadline = setTimeout(() => stopWithDescendants(agent), CANCEL_DEADLINE_MS);
    agent.turn.work.done.then(() => clearTimeout(deadline));
  }

  async close(id: string): Promise<void> {
    const agent = this.#agents.get(id);
    if (!agent) return;
    this.#agents.delete(id);
    await stopWithDescendants(agent);
    agent.client.close();
  }

  health(id: string): "running" | "stopped" {
    return this.#agents.get(id)?.client.isClosed === false ? "running" : "stopped";
  }

  reap(process: string): void {
    reapProcess(process);
  }

  #noteDescendants(id: string): void {
    const agent = this.#agents.get(id);
    if (!agent) return;
    const name = withDescendants(agent.name);
    try {
      if (name !== agent.name) agent.onStarted(name);
      agent.name = name;
    } catch {
      // The store has refused it, as a full disk does. The next look tries again.
    }
  }
}
