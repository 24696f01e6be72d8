/** Puts the chat side of `agents serve` together, and sets it up on each connection to the gateway. */
import { join } from "node:path";
import { messageOf } from "../../common/errors.ts";
import { pause, within } from "../../common/waiting.ts";
import { receivedFileFetcher } from "../../gateway/files/received.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import type { GatewayTarget } from "../../gateway/target.ts";
import type { Check } from "../verbs.ts";
import { Binder, peerNameOf, requireChatAccess } from "./binding/binder.ts";
import { ManualBindings } from "./binding/manual_bindings.ts";
import { Checkpoints } from "./checkpoints.ts";
import { chatChecks } from "./checks.ts";
import type { ChatContext } from "./context.ts";
import { Attachments } from "./inbound/attachments.ts";
import { Outcomes } from "./tools/outcomes.ts";
import { ThreadSpawns } from "./tools/thread_spawns.ts";
import { type Invocation, ToolNode } from "./tools/tool_node.ts";
import { publishedTools, Tools } from "./tools/tools.ts";
import { ConversationWorkers } from "./workers.ts";

const CLOSE_DEADLINE_MS = 2_000;
const RETRY_MS = 10_000;
const PRUNE_MS = 3_600_000;
const REPEAT_AFTER_MS = 3_600_000;

type Log = (message: string) => void;
type SetupStep = [what: string, work: () => unknown];

interface ChatOptions extends Omit<ChatContext, "checkpoints"> {
  target: GatewayTarget;
  directory: string;
  configureGateway: boolean;
  /** Those of the whole server, for `/agent doctor`. */
  checks(): Promise<Check[]>;
}

export class Chats implements AsyncDisposable {
  readonly bindings: ManualBindings;
  readonly #context: ChatContext;
  readonly #workers: ConversationWorkers;
  readonly #binder: Binder;
  readonly #threads: ThreadSpawns;
  readonly #node: ToolNode;
  readonly #listening = new DisposableStack();
  /** Aborts the setup of the current connection. */
  #setup = new AbortController();

  /** `gateway` must not be connected yet. */
  constructor(private readonly options: ChatOptions) {
    const { plane, gateway, config, target, directory, configureGateway, checks } = options;
    const log = withoutRepeats((message) => this.#listening.disposed || options.log(message));
    const context = this.#context = { plane, gateway, config, log, checkpoints: new Checkpoints(plane.store) };
    this.#binder = new Binder(context, configureGateway, (key) => this.#workers.wake(key, "silence", "inbound"));
    const attachments = new Attachments(join(directory, "attachments"), receivedFileFetcher(gateway, target));
    const prune = () => attachments.prune(Date.now()).catch((error) => log(`cannot prune files: ${messageOf(error)}`));
    this.#listening.adopt(setInterval(prune, PRUNE_MS), clearInterval);
    this.#workers = new ConversationWorkers({ ...context, binder: this.#binder, attachments, checks });
    this.#listening.use(new Outcomes(context)).follow();
    this.bindings = new ManualBindings(context, this.#binder, this.#workers);
    this.#threads = new ThreadSpawns(context, this.#binder);
    const tools = new Tools(context, this.#threads);
    const serve = (call: Invocation) => tools.serve(call);
    this.#node = new ToolNode({ target, directory, operator: gateway, tools: publishedTools(config), serve, log });
    this.#listening.use(gateway.listen({ onOnline: () => this.#setUp(), onOffline: () => this.#setup.abort() }));
  }

  checks(): Promise<Check[]> {
    return chatChecks(
      this.#context,
      () => this.#node.publish(),
      (conversation) => this.#workers.problemAt(conversation),
    );
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#listening.dispose();
    this.#setup.abort();
    this.#node.close();
    await within(CLOSE_DEADLINE_MS, this.#workers.close());
  }

  #setUp(): Promise<void> {
    const { gateway, config, log } = this.#context;
    const steps: SetupStep[] = [
      ["follow the chats", () => this.#workers.follow().then(() => requireChatAccess(gateway))],
      ["configure the gateway", () => this.options.configureGateway && this.#binder.ready()],
      ["publish the tools", () => this.#node.publish()],
      ["make the threads that are owed", () => this.#threads.resume()],
      ["drop old bindings", () => this.#binder.dropUnconfigured()],
      ...config.bindings.map((
        entry,
      ): SetupStep => [`bind ${peerNameOf(entry)}`, () => this.#binder.restoreConfigured(entry)]),
    ];
    this.#setup.abort();
    this.#setup = new AbortController();
    return runSetupSteps(steps, log, this.#setup.signal);
  }
}

/** Runs the steps in order, then retries those that failed, until none is left or `signal` aborts. */
async function runSetupSteps(steps: SetupStep[], log: Log, signal: AbortSignal): Promise<void> {
  while (steps.length > 0) {
    const failed: SetupStep[] = [];
    for (const [what, work] of steps) {
      if (signal.aborted) return;
      try {
        await work();
      } catch (error) {
        if (!isRetryable(error) && !signal.aborted) log(`cannot ${what}: ${messageOf(error)}`);
        failed.push([what, work]);
      }
    }
    steps = failed;
    if (steps.length > 0) await pause(RETRY_MS, signal);
  }
}

/** Logs the same message at most once an hour. */
function withoutRepeats(log: Log): Log {
  const logged = new Map<string, number>();
  return (message) => {
    const now = Date.now();
    for (const [old, at] of logged) if (now - at >= REPEAT_AFTER_MS) logged.delete(old);
    if (logged.has(message)) return;
    logged.set(message, now);
    log(message);
  };
}
