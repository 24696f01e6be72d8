/** The backend that drives any ACP agent on stdio, one process for each session. */
import { join } from "node:path";
import type { AgentClient, TurnHandlers } from "../../client/agent_client.ts";
import { startAgent } from "../../client/agent_process.ts";
import { type ContentBlock, deliverable } from "../../client/attachments.ts";
import { withSubject } from "../../client/call_subject.ts";
import { Failure, isFailure, messageOf, sentence } from "../../common/errors.ts";
import type { Program, Subprocess } from "../../common/subprocess.ts";
import { within } from "../../common/waiting.ts";
import { StreamMask } from "../../gateway/stream_mask.ts";
import { type Ending, isEnding, type TurnEvent } from "../../turn/events.ts";
import type { AgentEntry } from "../config/config.ts";
import { AgentSettings } from "./agent_settings.ts";
import { CallTitles } from "./call_titles.ts";
import { opencodeEnvironment } from "./opencode.ts";
import { processName, processTable, reapProcess, stopWithDescendants, withDescendants } from "./orphans.ts";
import type { AcpRuntime, AgentSpec, SessionInfo, SessionSpec, SettingKind, Settings, Steering } from "./runtime.ts";
import { SteerableTurn } from "./steerable_turn.ts";

/** A first start through `npx` downloads the agent. */
const START_DEADLINE_MS = 180_000;
/** An agent that has not ended its turn this long after a cancel is stopped. */
const CANCEL_DEADLINE_MS = 10_000;
/** How often the descendants of the working agents are looked up, all with one `ps`. */
const DESCENDANTS_POLL_MS = 2_000;
/** An agent's stdout closes a moment before its exit status is known. */
const EXIT_WAIT_MS = 1_000;
const STDERR_LINES = 5;
const MOST_LIST_PAGES = 10;

interface Agent {
  client: AgentClient;
  process: Subprocess;
  name: string;
  spec: SessionSpec;
  sessionId?: string;
  settings?: AgentSettings;
  turn?: { events: ReadableStream<TurnEvent>; cancel: AbortController; work: SteerableTurn };
}

export class StdioRuntime implements AcpRuntime {
  readonly #agents = new Map<string, Agent>();
  /** Starts that have no agent yet. */
  readonly #preparing = new Map<string, AbortController>();
  readonly #working = new Set<Agent>();
  #descendantsTimer: ReturnType<typeof setInterval> | undefined;

  /**
   * `environment` is what every agent inherits. It holds none of the gateway's `secrets`. `folder` is for the files of
   * rules that an agent is started with.
   */
  constructor(
    private readonly environment: Record<string, string>,
    private readonly secrets: readonly string[],
    private readonly folder: string,
  ) {}

  async ensureSession(id: string, spec: SessionSpec): Promise<string> {
    const { agent: { command }, asking, cwd, resume, onStarted } = spec;
    const running = this.#agents.get(id);
    if (running?.sessionId && !running.client.isClosed) return running.sessionId;
    if (running) stopWithDescendants(running);
    const program = this.#programOf(spec, this.#denyingArgs(spec));
    if (asking?.listsRules) Object.assign(program.env, await this.#stricterRules(id, program, spec));
    const { client, process } = startAgent(program, {
      forms: true,
      onUpdate: (update) => agent.settings?.update(update),
    });
    const agent: Agent = { client, process, name: processName(process.pid), spec };
    this.#agents.set(id, agent);
    onStarted(agent.name);
    const deadline = setTimeout(() => stopWithDescendants(agent), START_DEADLINE_MS);
    try {
      await agent.client.initialize();
      spec.onVersion(client.agentVersion);
      const resumed = resume &&
        await client.resumeSession(resume, cwd, { _meta: asking?.meta }).then(
          (reply) => ({ ...reply, sessionId: resume }),
          () => undefined,
        );
      const opened = resumed || await client.newSession(cwd, asking?.meta);
      agent.settings = new AgentSettings(client, opened, spec.onChanged);
      return agent.sessionId = opened.sessionId;
    } catch (error) {
      const explanation = await explained(agent, error);
      await this.close(id);
      if (isFailure(error, "invalid") && !explanation) throw error;
      const lastLine = agent.process.stderrTail.split("\n").at(-1);
      const reason = explanation ?? `${sentence(messageOf(error))} ${lastLine}`;
      throw new Failure("failed", `${command[0]} did not start. ${reason}`, "", { cause: error });
    } finally {
      clearTimeout(deadline);
    }
  }

  async listSessions(spec: AgentSpec, signal: AbortSignal): Promise<SessionInfo[]> {
    signal.throwIfAborted();
    const { client, process } = startAgent(this.#programOf(spec));
    const stop = () => process.stop();
    const deadline = setTimeout(stop, START_DEADLINE_MS);
    signal.addEventListener("abort", stop);
    try {
      await client.initialize();
      const sessions: SessionInfo[] = [];
      let [cursor, pages] = [undefined as string | undefined, 0];
      do {
        const page = await client.listSessions({ cwd: spec.cwd, cursor });
        sessions.push(...page.sessions);
        cursor = page.nextCursor ?? undefined;
      } while (cursor && ++pages < MOST_LIST_PAGES);
      return sessions;
    } catch (error) {
      if (!isFailure(error, "credentials")) throw error;
      throw new Failure("failed", signInText(spec.agent, client.signInWays), "", { cause: error });
    } finally {
      clearTimeout(deadline);
      signal.removeEventListener("abort", stop);
      await stop();
      client.close();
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

  submit(
    id: string,
    prompt: ContentBlock[],
    choose: TurnHandlers["choose"],
    fill: TurnHandlers["fill"],
  ): ContentBlock[] {
    const agent = this.#agents.get(id);
    if (!agent?.sessionId) throw new Failure("failed", "The agent has stopped.");
    const { readable: events, writable } = new TransformStream<TurnEvent, TurnEvent>();
    const writer = writable.getWriter();
    const mask = new StreamMask(this.secrets);
    const write = (event: TurnEvent) => mask.push(event).forEach((masked) => writer.write(masked).catch(() => {}));
    const { cwd, asking } = agent.spec;
    const titles = new CallTitles(cwd);
    const handlers: TurnHandlers = {
      onEvent: (event) => {
        if (!isEnding(event)) return titles.push(event).forEach(write);
        this.#endTurn(agent, event, work.failure).then(write).then(() => writer.close()).catch(() => {});
      },
      choose: (request, signal) => {
        titles.requested(request).forEach(write);
        return choose({ ...request, call: withSubject(request.call, cwd) }, signal);
      },
      fill,
    };
    const cancel = new AbortController();
    this.#working.add(agent);
    this.#descendantsTimer ??= setInterval(() => this.#noteDescendants([...this.#working]), DESCENDANTS_POLL_MS);
    const blocks = prompt.map((block) => deliverable(block, agent.client.promptCapabilities));
    const taken = blocks.filter((block) => block !== undefined);
    const work = new SteerableTurn(agent.client, agent.sessionId, taken, handlers, cancel.signal, asking?.commandSigns);
    agent.turn = { events, cancel, work };
    return prompt.filter((_, index) => !blocks[index]);
  }

  stream(id: string): AsyncIterable<TurnEvent> {
    return this.#agents.get(id)?.turn?.events ?? ReadableStream.from([]);
  }

  steer(id: string, text: string, options?: { interrupts: boolean }): Steering | undefined {
    return this.#agents.get(id)?.turn?.work.steer({ type: "text", text }, options);
  }

  cancel(id: string): void {
    this.#preparing.get(id)?.abort();
    const agent = this.#agents.get(id);
    if (!agent) return;
    if (!agent.sessionId) return void stopWithDescendants(agent);
    if (!agent.turn || agent.turn.cancel.signal.aborted) return;
    agent.turn.cancel.abort();
    const deadline = setTimeout(() => stopWithDescendants(agent), CANCEL_DEADLINE_MS);
    agent.turn.work.done.then(() => clearTimeout(deadline));
  }

  async close(id: string): Promise<void> {
    this.#preparing.get(id)?.abort();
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

  #programOf({ agent: { command, env }, asking, cwd }: AgentSpec, args: string[] = []): Program {
    return { argv: [...command, ...args], cwd, env: { ...this.environment, ...env, ...asking?.env } };
  }

  #denyingArgs({ asking, deniesAll }: SessionSpec): string[] {
    if (!deniesAll || !asking?.denying) return [];
    const { args, file, obstacle } = asking.denying;
    if (obstacle) throw new Failure("failed", `"deny-all" cannot hold. ${obstacle}`, "Use another agent or mode.");
    if (!file) return args;
    const path = join(this.folder, file.name);
    // Another agent may be reading it, and would take half a file for all the rules.
    Deno.writeTextFileSync(`${path}.new`, file.text);
    Deno.renameSync(`${path}.new`, path);
    return [...args, path];
  }

  async #stricterRules(id: string, program: Program, { deniesAll }: SessionSpec): Promise<Program["env"]> {
    const preparing = new AbortController();
    this.#preparing.set(id, preparing);
    const signal = AbortSignal.any([preparing.signal, AbortSignal.timeout(START_DEADLINE_MS)]);
    try {
      const rules = await opencodeEnvironment(program, deniesAll ? "deny" : "ask", signal);
      signal.throwIfAborted();
      return rules;
    } finally {
      this.#preparing.delete(id);
    }
  }

  async #endTurn(agent: Agent, ending: Ending, failure: unknown): Promise<Ending> {
    this.#working.delete(agent);
    if (this.#working.size === 0) this.#descendantsTimer = void clearInterval(this.#descendantsTimer);
    await this.#noteDescendants([agent]);
    const message = failure ? await explained(agent, failure) : undefined;
    return message ? { type: "turn_failed", message } : ending;
  }

  async #noteDescendants(agents: Agent[]): Promise<void> {
    const table = await processTable();
    for (const agent of this.#agents.values().filter((each) => agents.includes(each))) {
      const name = withDescendants(agent.name, table);
      try {
        if (name !== agent.name) agent.spec.onStarted(name);
        agent.name = name;
      } catch {
        // The store has refused it, as a full disk does. The next look tries again.
      }
    }
  }
}

/** Better words than the error's own, if the agent has crashed or lacks a login. Either way it is then stopped. */
async function explained(agent: Agent, error: unknown): Promise<string | undefined> {
  const { client, process, spec } = agent;
  if (isFailure(error, "credentials")) {
    // An agent may read its login only as it starts.
    await stopWithDescendants(agent);
    client.close();
    return signInText(spec.agent, client.signInWays);
  }
  if (!client.isClosed) return undefined;
  await within(EXIT_WAIT_MS, process.exited);
  await stopWithDescendants(agent);
  return crashText(await process.exited, process.stderrTail);
}

function crashText({ code, signal }: Deno.CommandStatus, stderr: string): string {
  const how = signal ? `was ended by ${signal}` : `exited with status ${code}`;
  const lines = stderr.split(/\r?\n/).filter((line) => line.trim()).slice(-STDERR_LINES);
  return [`The agent has gone away: it ${how}.`, ...lines].join("\n");
}

/** `offered` is the agent's own description of each way to sign in. */
function signInText({ signIn }: AgentEntry, offered: string[]): string {
  const ways = offered.length > 0 ? ` It offers: ${offered.join("; ")}.` : "";
  const remedy = signIn ? `Run "${signIn}" as the server's user` : "Sign in to it as the server's user";
  return `The agent is not signed in. ${remedy}, or give it an API key in acp.agents.ID.env.${signIn ? "" : ways}`;
}
