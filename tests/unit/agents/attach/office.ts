/** A control plane and attached editors in one process, with agents that the test speaks for. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { setImmediate as tick, setTimeout as nextTimer } from "node:timers/promises";
import { Workbench } from "../../../../harness/mod.ts";
import { attachAgent } from "../../../../src/agents/attach/attached_editor.ts";
import { Attendance } from "../../../../src/agents/attach/attendance.ts";
import { History } from "../../../../src/agents/attach/history.ts";
import { answerEditor } from "../../../../src/agents/attach/requests.ts";
import { Plane } from "../../../../src/agents/plane/plane.ts";
import { record } from "../../../../src/agents/plane/runs.ts";
import { openPlaneDatabase } from "../../../../src/agents/plane/schema.ts";
import { Store } from "../../../../src/agents/plane/store.ts";
import { FakeRuntime, Machine } from "../plane/fake_runtime.ts";

export const TOPIC = "agent:main:telegram:group:-100:topic:7";

const OPTIONS = [{ optionId: "yes", kind: "allow_once" }, { optionId: "no", kind: "reject_once" }];

class Runtime extends FakeRuntime {
  readonly choosers = new Map();
  readonly fillers = new Map();
  /** The agents' own ids that cannot be taken up. */
  readonly unknown = new Set();

  override ensureSession(id, spec) {
    const wasRunning = this.health(id) === "running";
    const started = super.ensureSession(id, {
      ...spec,
      resume: this.unknown.has(spec.resume) ? undefined : spec.resume,
    });
    if (!wasRunning) this.move(id, "speak");
    return started;
  }

  override submit(id, prompt, choose, fill) {
    this.fillers.set(id, fill);
    this.choosers.set(id, choose);
    return super.submit(id, prompt, choose);
  }

  override cancel(id): void {
    if (this.busy.includes(id)) this.move(id, "finish");
  }
}

let updatesSoFar = 0;

/** Lets all that is under way happen, which takes some turns of the event loop for each update. */
export async function settle(): Promise<void> {
  const before = updatesSoFar;
  await nextTimer(0);
  for (let round = 0; round < 10; round++) await tick();
  if (updatesSoFar !== before) await settle();
}

export class Office implements AsyncDisposable {
  readonly #resources = new AsyncDisposableStack();
  readonly #watchers = new Set();
  readonly bench = this.#resources.use(new Workbench());
  readonly cwd = this.bench.project;
  readonly machine = new Machine();
  readonly runtime = new Runtime(this.machine);
  readonly attendance = new Attendance(this.bench.folder("state"));
  readonly config = {
    defaultAgent: "a",
    agents: new Map(["a", "b"].map((id) => [id, { command: [id], env: {}, asking: {} }])),
    workspaceRoots: [this.cwd],
    ...{ maxConcurrentSessions: 8, agentTtlMs: Infinity },
    ...{ permissionMode: "approve-reads", nonInteractivePermissions: "deny" },
  };
  readonly store: Store;
  readonly plane: Plane;
  now = 1;
  #isServed = true;

  constructor() {
    const db = this.#resources.use(openPlaneDatabase(this.bench.folder("state")));
    // Waiting for the disk would only make this slow.
    const transaction = db.transaction.bind(db);
    db.transaction = (work) => transaction(work);
    const store = this.store = new Store(db, (text) => text.replaceAll("the-secret", "***"), () => this.now++);
    const { runtime, config } = this;
    this.plane = new Plane({ store, runtime, config, log() {}, isAttended: (id) => this.attendance.isAttended(id) });
    this.#resources.defer(() => this.plane.stop());
    store.watch(() => setImmediate(() => this.#tellWatchers()));
  }

  async spawn(request = {}): Promise<string> {
    const { sessionId } = this.plane.spawn(crypto.randomUUID(), { mode: "persistent", ...request });
    await settle();
    return sessionId;
  }

  async command(verb, ...args) {
    const result = this.plane[verb](crypto.randomUUID(), ...args);
    await settle();
    return result;
  }

  /** The agent's events, of which a string is a message. */
  async emit(sessionId: string, ...events): Promise<void> {
    const [run] = this.store.runs(sessionId, "running");
    for (const event of events) {
      const said = typeof event === "string" &&
        { type: "text_delta", channel: "answer", step: 9, offset: 0, text: event };
      record(this.store, run, said || event);
    }
    await settle();
  }

  async finish(sessionId: string, ...events): Promise<void> {
    await this.emit(sessionId, ...events);
    this.runtime.move(sessionId, "finish");
    await settle();
  }

  /** The agent asks to make a call. `chosen` is set once it has its answer. */
  async ask(sessionId: string, call, toolCallId = crypto.randomUUID()) {
    await this.emit(sessionId, { type: "tool_started", id: toolCallId, call });
    const asked = {};
    this.runtime.choosers.get(sessionId)({ call, toolCallId, options: OPTIONS }, new AbortController().signal)
      .then((chosen) => asked.chosen = chosen);
    await settle();
    return asked;
  }

  /** The agent asks for a form to be filled in. `reply` is set once it has one. */
  async askForm(sessionId: string, properties) {
    const asked = {};
    const form = { mode: "form", message: "Which?", requestedSchema: { type: "object", properties } };
    this.runtime.fillers.get(sessionId)(form, new AbortController().signal).then((reply) => asked.reply = reply);
    await settle();
    return asked;
  }

  /** The server's own words to the topic. */
  get notes(): string[] {
    return this.store.eventsFor(TOPIC, 0).flatMap(({ event }) => event.type === "note" ? event.text : []);
  }

  async crash(): Promise<void> {
    this.#isServed = false;
    this.#tellWatchers();
    await settle();
  }

  async editor(name = "zed", choices = {}, capabilities = {}) {
    const agent = this.#resources.use(attachAgent(this.#link(), choices));
    const [updates, requests] = [[], []];
    const connection = acp.client({ name })
      .onNotification("session/update", ({ params }) => {
        updates.push(params.update);
        updatesSoFar++;
      })
      .onRequest("session/request_permission", ({ params, signal }) =>
        new Promise((resolve, reject) => {
          const answer = (optionId) => {
            resolve({ outcome: optionId ? { outcome: "selected", optionId } : { outcome: "cancelled" } });
            return settle();
          };
          const fail = () => (reject(new Error("No one can be asked here")), settle());
          requests.push({ ...params, signal, answer, fail });
        }))
      .onRequest("elicitation/create", ({ params, signal }) =>
        new Promise((resolve) => {
          requests.push({ ...params, signal, answer: (reply) => (resolve(reply), settle()) });
        }))
      .connect(agent.app);
    this.#resources.defer(() => connection.close());
    const request = (method, params) => connection.agent.request(method, params);
    const open = async (method, sessionId) => {
      const reply = await request(method, { sessionId, cwd: this.cwd, mcpServers: [] });
      await settle();
      return reply;
    };
    const clientCapabilities = { session: { notices: {} }, ...capabilities };
    await request("initialize", { protocolVersion: 1, clientInfo: { name, version: "1" }, clientCapabilities });
    const of = (kind) => updates.filter(({ sessionUpdate }) => sessionUpdate === kind);
    return {
      ...{ updates, requests, request, open, of },
      text: (kind = "agent_message_chunk") => of(kind).map(({ content }) => content.text).join(""),
      notices: () => of("notice").map(({ title }) => title),
      /** Resolves once the prompt is in, with the promise of its reply. */
      async prompt(sessionId, text) {
        const prompt = typeof text === "string" ? [{ type: "text", text }] : text;
        const reply = request("session/prompt", { sessionId, prompt });
        reply.catch(() => {});
        await settle();
        return { reply };
      },
      cancel: (sessionId) => connection.agent.notify("session/cancel", { sessionId }).then(settle),
      async quit() {
        connection.close();
        agent[Symbol.dispose]();
        await settle();
      },
    };
  }

  [Symbol.asyncDispose](): Promise<void> {
    return this.#resources.disposeAsync();
  }

  #tellWatchers(): void {
    for (const watcher of this.#watchers) watcher(this.#isServed);
  }

  #link() {
    return {
      history: new History(this.store),
      ask: async (verb, args) => {
        const result = answerEditor(this.plane, this.config, { editorVerb: verb, args, key: crypto.randomUUID() });
        await tick(); // The store changes before the reply comes.
        return result;
      },
      attend: (sessionId) => this.attendance.attend(sessionId),
      watch: (watcher) => {
        this.#watchers.add(watcher);
        watcher(this.#isServed);
        return { [Symbol.dispose]: () => this.#watchers.delete(watcher) };
      },
    };
  }
}
