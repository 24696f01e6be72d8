/**
 * Makes bindings. All that can be refused comes first, then one transaction; the gateway's agent is silenced only
 * after that, so no crash leaves a conversation silent and unbound.
 * @module
 */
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
import { isMessage, readRows } from "../inbound/rows.ts";
import { shortCode } from "../outbound/wording.ts";
import { type Chat, isKeyOf, placeOf } from "../places.ts";
import { createThread, referenceFor, sessionKeyFor } from "./addresses.ts";
import { ensureProvider, requireSafePin } from "./silence.ts";

/** Discord's limit. Telegram's is 128. */
const LONGEST_THREAD_NAME = 100;

export function noThreadHere(): Failure {
  const reason = "A thread can be made only in a Telegram forum or a Discord channel.";
  return new Failure("invalid", reason, "Spawn without thread, or ask from there.");
}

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
  #checking: Promise<void> | undefined;

  /** `onBound` is called for each new binding once it is stored. */
  constructor(
    private readonly context: ChatContext,
    private readonly mayConfigure: boolean,
    private readonly onBound: (conversation: string) => void,
  ) {}

  /** Throws, saying what is needed, unless the gateway is fit for bindings. */
  ready(): Promise<void> {
    const { gateway } = this.context;
    return this.#checking ??= requireChatAccess(gateway)
      .then(() => requireSafePin(gateway))
      .then(() => ensureProvider(gateway, this.mayConfigure))
      .finally(() => this.#checking = undefined);
  }

  /** `command` is the plane's command that stores the binding. */
  async bind<Result extends { sessionId: string }>(
    { key, accountId }: { key: string; accountId?: string },
    command: () => Result,
  ): Promise<Result> {
    const { gateway, checkpoints, plane } = this.context;
    const reference = await referenceFor(gateway, key, accountId);
    const latest = (await readRows(gateway, key, (rows) => rows.some(isMessage))).findLast(isMessage);
    const result = plane.store.atomically(() => {
      const wasBound = plane.store.bindingAt(key);
      const result = command();
      if (wasBound) return result;
      checkpoints.begin(key, reference, latest);
      const session = plane.find(result.sessionId);
      const agent = shortCode(displayName(session));
      const text = `Messages here now go to ${agent}, in ${shortCode(session.cwd)}. ${CONTROL_HELP}`;
      plane.store.append({ sessionId: session.id, conversation: key }, { type: "note", text });
      return result;
    });
    this.onBound(key);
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
    const made = store.earlier<{ key: string }>(threadKey)?.result ??
      await createThread(gateway, chat, name, threadKey);
    const thread = store.once(threadKey, () => made);
    return await this.bind(thread, () => spawn(bound(thread.key)));
  }

  /** Closes the sessions of configured bindings that the configuration no longer has, or has otherwise. */
  dropUnconfigured(): void {
    const { plane, config } = this.context;
    for (const { conversation, sessionId, kind } of plane.store.bindings()) {
      if (kind !== "configured") continue;
      const entry = config.bindings.find((each) => isEntryFor(each, conversation));
      if (!entry || !this.#fits(entry, sessionId)) plane.close(crypto.randomUUID(), sessionId);
    }
  }

  async restoreConfigured(entry: ConfiguredBinding): Promise<void> {
    const { plane, gateway } = this.context;
    const { agentId, label, cwd, accountId } = entry;
    const present = plane.store.bindings().find(({ conversation }) => isEntryFor(entry, conversation));
    if (present && !plane.find(present.sessionId).closing) return;
    if (present) throw new Failure("unreachable", `${present.conversation} is still being unbound.`);

    const key = await sessionKeyFor(gateway, peerNameOf(entry));
    const binding = { conversation: key, kind: "configured" } as const;
    // `agents unbind` leaves a session open, and its label taken.
    const left = plane.store.openSessions().find(({ id, label: taken, closing }) =>
      taken === label && !closing && !plane.store.bindingOf(id) && this.#fits(entry, id)
    );
    if (!left) plane.validate({ agentId, label, cwd, binding });
    await this.ready();
    const once = crypto.randomUUID();
    await this.bind(
      { key, accountId: accountId === "*" ? undefined : accountId },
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

export function isEntryFor(entry: ConfiguredBinding, conversation: string): boolean {
  const place = placeOf(peerNameOf(entry));
  return place !== undefined && isKeyOf(place, conversation);
}
