/** The chat side of `agents serve`: its parts, their setup on each connection, and `agents bind` and `unbind`. */
import { join } from "node:path";
import type { Check } from "../../common/checks.ts";
import { messageOf } from "../../common/errors.ts";
import { pause, within } from "../../common/waiting.ts";
import { receivedFileFetcher } from "../../gateway/files/received.ts";
import { isRetryable } from "../../gateway/link/frames.ts";
import type { GatewayTarget } from "../../gateway/target.ts";
import type { Bound } from "../verbs.ts";
import { findNamed, isNameOf } from "./binding/addresses.ts";
import { Binder, peerNameOf, requireChatAccess } from "./binding/binder.ts";
import { removeSilentProvider } from "./binding/upgrade.ts";
import { Checkpoints } from "./checkpoints.ts";
import type { ChatContext } from "./context.ts";
import { Attachments } from "./inbound/attachments.ts";
import { InboxClient, serverIdOf } from "./inbound/inbox.ts";
import { chatNamed } from "./places.ts";
import { ConversationWorkers } from "./workers.ts";

const CLOSE_DEADLINE_MS = 2_000;
const LAST_POSTS_DEADLINE_MS = 4_000;
const LAST_POSTS_POLL_MS = 50;
const RETRY_MS = 10_000;
const PRUNE_MS = 3_600_000;
const REPEAT_AFTER_MS = 3_600_000;

type Log = (message: string) => void;
type SetupStep = [what: string, work: () => unknown];

interface ChatOptions extends Omit<ChatContext, "checkpoints"> {
  target: GatewayTarget;
  directory: string;
  /** Those of the whole server, for `/agent doctor`. */
  checks(): Promise<Check[]>;
}

export class Chats implements AsyncDisposable {
  readonly context: ChatContext;
  readonly workers: ConversationWorkers;
  readonly binder: Binder;
  readonly inbox: InboxClient;
  readonly #furtherSteps: SetupStep[] = [];
  readonly #listening = new DisposableStack();
  /** Aborts the setup of the current connection. */
  #setup = new AbortController();

  /** `gateway` must not be connected yet. */
  constructor(options: ChatOptions) {
    const { plane, gateway, config, target, directory, checks } = options;
    const log = withoutRepeats((message) => this.#listening.disposed || options.log(message));
    const context = this.context = { plane, gateway, config, log, checkpoints: new Checkpoints(plane.store) };
    const inbox = this.inbox = new InboxClient(context, serverIdOf(directory));
    this.binder = new Binder(context, inbox);
    const attachments = new Attachments(join(directory, "attachments"), receivedFileFetcher(gateway, target));
    const prune = () => attachments.prune(Date.now()).catch((error) => log(`cannot prune files: ${messageOf(error)}`));
    this.#listening.adopt(setInterval(prune, PRUNE_MS), clearInterval);
    this.workers = new ConversationWorkers({ ...context, binder: this.binder, inbox, attachments, checks });
    inbox.follow();
    this.#listening.use(gateway.listen({ onOnline: () => this.#setUp(), onOffline: () => this.#setup.abort() }));
  }

  /** `work` is tried again until it succeeds. `what` names it in the log. */
  onEachConnection(what: string, work: () => unknown): void {
    this.#furtherSteps.push([what, work]);
  }

  /** `name` is a session key, or `<channel>:<peer>`. Returns when the gateway's own agent is out of the conversation. */
  async bind(key: string, session: string, name: string): Promise<Bound> {
    const { plane } = this.context;
    plane.find(session);
    await this.binder.ready();
    const { conversation } = await findNamed(this.context, name);
    const command = () => plane.bind(key, session, { conversation, kind: "manual" });
    const earlier = plane.store.earlier<{ sessionId: string }>(key);
    return { ...earlier?.result ?? await this.binder.bind(conversation, command), conversation };
  }

  /** Needs no gateway: the plugin is told as soon as there is one. */
  unbind(key: string, conversationOrSession: string): Bound {
    const { plane, plane: { store }, checkpoints } = this.context;
    return store.once(key, () => {
      const named = store.bindings().find((each) => isNameOf(checkpoints, conversationOrSession, each.conversation));
      const isChat = named || chatNamed(conversationOrSession) && !store.sessionLabelled(conversationOrSession);
      const binding = isChat ? named : store.bindingOf(plane.find(conversationOrSession).id);
      const conversation = binding?.conversation ?? conversationOrSession;
      return { ...plane.unbind(`${key} command`, conversation), conversation };
    });
  }

  async [Symbol.asyncDispose](): Promise<void> {
    this.#listening.dispose();
    this.#setup.abort();
    await within(CLOSE_DEADLINE_MS, this.inbox.close());
    await this.#postTheRest();
    await within(CLOSE_DEADLINE_MS, this.workers.close());
  }

  /** Such as the word that the server stops. What takes longer is posted after the next start. */
  async #postTheRest(): Promise<void> {
    const { gateway, checkpoints } = this.context;
    const deadline = Date.now() + LAST_POSTS_DEADLINE_MS;
    while (gateway.hello && checkpoints.behind().length > 0 && Date.now() < deadline) await pause(LAST_POSTS_POLL_MS);
  }

  #setUp(): Promise<void> {
    const { gateway, config, log } = this.context;
    const steps: SetupStep[] = [
      ["follow the chats", () => requireChatAccess(gateway)],
      ...this.#furtherSteps,
      // One of those may have installed the plugin.
      ["read the chats", () => this.inbox.exchange().catch(() => {})],
      ["drop old bindings", () => this.binder.dropUnconfigured()],
      ...config.bindings.map((
        entry,
      ): SetupStep => [`bind ${peerNameOf(entry)}`, () => this.binder.restoreConfigured(entry)]),
      ["remove the silent model", () => removeSilentProvider(this.context)],
    ];
    this.workers.follow();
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
