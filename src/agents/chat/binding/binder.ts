/** Makes bindings. All that can be refused comes first, then one transaction, and then the plugin is told. */
import { basename } from "node:path";
import { Failure } from "../../../common/errors.ts";
import { dialectOf, hasScope, releasesWith } from "../../../gateway/dialect.ts";
import type { Gateway } from "../../../gateway/gateway.ts";
import { wholeCharacters } from "../../../turn/text.ts";
import type { ConfiguredBinding } from "../../config/config.ts";
import type { SpawnRequest } from "../../plane/validation.ts";
import { displayName } from "../../plane/wording.ts";
import { allowedAgent, allowedFolder } from "../../policy/allowlist.ts";
import type { ChatContext } from "../context.ts";
import { CONTROL_HELP } from "../inbound/control_words.ts";
import type { InboxClient } from "../inbound/inbox.ts";
import { shortCode } from "../outbound/wording.ts";
import { type Chat, placeOf } from "../places.ts";
import { createThread, findNamed, isNameOf, noThreadHere } from "./addresses.ts";

/** Discord's limit. Telegram's is 128. */
const LONGEST_THREAD_NAME = 100;

export async function requireChatAccess(gateway: Gateway): Promise<void> {
  const hello = await gateway.ready();
  if (!dialectOf(hello).bindsChats) {
    const reason = `Gateway ${hello.server.version} cannot join coding agents to its chats.`;
    throw new Failure("failed", reason, `Update it to ${releasesWith("bindsChats")}.`);
  }
  if (hasScope(hello, "operator.admin")) return;
  const reason = "Binding a conversation, and posting to one, need the scope operator.admin.";
  throw new Failure("credentials", reason, "Ask the gateway's owner to grant it to this device.");
}

export class Binder {
  constructor(private readonly context: ChatContext, private readonly inbox: InboxClient) {}

  /** Throws, saying what is needed, unless the gateway is fit for bindings. */
  async ready(): Promise<void> {
    await requireChatAccess(this.context.gateway);
    await this.inbox.exchange();
  }

  /** `command` is the plane's command that stores the binding. Returns once the plugin claims the chat's messages. */
  async bind<Result extends { sessionId: string }>(conversation: string, command: () => Result): Promise<Result> {
    const { plane } = this.context;
    await this.ready();
    this.inbox.requireOwn(conversation);
    const result = plane.store.atomically(() => {
      const wasBound = plane.store.bindingAt(conversation);
      const result = command();
      if (wasBound) return result;
      const session = plane.find(result.sessionId);
      const agent = shortCode(displayName(session));
      const text = `Messages here now go to ${agent}, in ${shortCode(session.cwd)}. ${CONTROL_HELP}`;
      plane.store.append({ sessionId: session.id, conversation }, { type: "note", text });
      return result;
    });
    await this.inbox.exchange();
    return result;
  }

  /** Starts a session in a new thread of `chat`. `spawn` gives the plane's command, under `key`. Safe to repeat. */
  async spawnInThread<Result extends { sessionId: string }>(
    key: string,
    request: SpawnRequest,
    chat: Chat,
    spawn: (request: SpawnRequest) => Result,
  ): Promise<Result> {
    const { gateway, plane, plane: { store } } = this.context;
    const done = store.earlier<Result>(key);
    if (done) return done.result;
    if (!placeOf(chat.conversation)) throw noThreadHere();
    const bound = (conversation: string): SpawnRequest => ({
      ...request,
      binding: { conversation, kind: "temporary" },
    });
    const { agentId, label, cwd } = plane.validate(bound(chat.conversation));
    await this.ready();

    const title = store.mask(`${agentId}: ${label ?? request.task ?? basename(cwd)}`).replace(/\s+/g, " ");
    const name = wholeCharacters(title.slice(0, LONGEST_THREAD_NAME));
    const threadKey = `${key} thread`;
    const made = store.earlier<{ key: string; accountId?: string }>(threadKey)?.result ??
      await createThread(gateway, chat, name, threadKey);
    const thread = store.once(threadKey, () => made);
    const { conversation } = await findNamed(this.context, thread.key, thread.accountId);
    return await this.bind(conversation, () => spawn(bound(conversation)));
  }

  /** Closes the sessions of configured bindings that the configuration no longer has, or has otherwise. */
  dropUnconfigured(): void {
    const { plane, config } = this.context;
    for (const { conversation, sessionId, kind } of plane.store.bindings()) {
      if (kind !== "configured") continue;
      const entry = config.bindings.find((each) => isEntryFor(this.context, each, conversation));
      if (!entry || !this.#fits(entry, sessionId)) plane.close(crypto.randomUUID(), sessionId);
    }
  }

  async restoreConfigured(entry: ConfiguredBinding): Promise<void> {
    const { plane } = this.context;
    const { agentId, label, cwd, accountId } = entry;
    const present = plane.store.bindings().find(({ conversation }) => isEntryFor(this.context, entry, conversation));
    if (present && !plane.find(present.sessionId).closing) return;
    if (present) throw new Failure("unreachable", `${present.conversation} is still being unbound.`);

    // `agents unbind` leaves a session open, and its label taken.
    const left = plane.store.openSessions().find(({ id, label: taken, closing }) =>
      taken === label && !closing && !plane.store.bindingOf(id) && this.#fits(entry, id)
    );
    if (!left) {
      plane.validate({ agentId, label, cwd, binding: { conversation: peerNameOf(entry), kind: "configured" } });
    }
    await this.ready();
    const { conversation } = await findNamed(
      this.context,
      peerNameOf(entry),
      accountId === "*" ? undefined : accountId,
    );
    const binding = { conversation, kind: "configured" } as const;
    const once = crypto.randomUUID();
    await this.bind(
      conversation,
      () => left ? plane.bind(once, left.id, binding) : plane.spawn(once, { agentId, label, cwd, binding }),
    );
  }

  #fits({ agentId, cwd }: ConfiguredBinding, sessionId: string): boolean {
    const { plane, config } = this.context;
    const session = plane.find(sessionId);
    return session.agentId === agentId.toLowerCase() &&
      session.cwd === allowedFolder(config, cwd ?? allowedAgent(config, session.agentId).cwd);
  }
}

export function peerNameOf({ channel, peer }: ConfiguredBinding): string {
  return ["direct", "dm"].includes(peer.kind) ? `${channel}:direct:${peer.id}` : `${channel}:${peer.id}`;
}

export function isEntryFor({ checkpoints }: ChatContext, entry: ConfiguredBinding, conversation: string): boolean {
  return isNameOf(checkpoints, peerNameOf(entry), conversation);
}
