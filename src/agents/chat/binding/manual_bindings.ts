/** `agents bind` and `agents unbind`. A conversation is named by its session key, or as `<channel>:<peer>`. */
import { Failure } from "../../../common/errors.ts";
import { pause } from "../../../common/waiting.ts";
import type { Bound } from "../../verbs.ts";
import type { ChatContext } from "../context.ts";
import { isKeyOf, placeOf } from "../places.ts";
import type { ConversationWorkers } from "../workers.ts";
import { sessionKeyFor } from "./addresses.ts";
import type { Binder } from "./binder.ts";
import { isSilent } from "./silence.ts";

const SILENCE_DEADLINE_MS = 30_000;
const SILENCE_POLL_MS = 250;

export class ManualBindings {
  constructor(
    private readonly context: ChatContext,
    private readonly binder: Binder,
    private readonly workers: ConversationWorkers,
  ) {}

  /** Returns when the gateway's own agent is out of the conversation. */
  async bind(key: string, session: string, name: string): Promise<Bound> {
    const { gateway, plane } = this.context;
    const conversation = await sessionKeyFor(gateway, name);
    const earlier = plane.store.earlier<{ sessionId: string }>(key);
    if (earlier) return { ...earlier.result, conversation };
    plane.find(session);
    await this.binder.ready();
    const command = () => plane.bind(key, session, { conversation, kind: "manual" });
    const { sessionId } = await this.binder.bind({ key: conversation }, command);
    await this.#untilSilent(conversation);
    return { sessionId, conversation };
  }

  /** Needs no gateway: the conversation is restored as soon as there is one. */
  unbind(key: string, conversationOrSession: string): Bound {
    const { plane, plane: { store } } = this.context;
    return store.once(key, () => {
      const place = placeOf(conversationOrSession);
      const binding = place
        ? store.bindings().find(({ conversation }) => isKeyOf(place, conversation))
        : store.bindingOf(plane.find(conversationOrSession).id);
      const conversation = binding?.conversation ?? conversationOrSession;
      return { ...plane.unbind(`${key} command`, conversation), conversation };
    });
  }

  async #untilSilent(conversation: string): Promise<void> {
    for (const deadline = Date.now() + SILENCE_DEADLINE_MS; Date.now() < deadline; await pause(SILENCE_POLL_MS)) {
      if (await isSilent(this.context.gateway, conversation)) return;
    }
    const problem = this.workers.problemAt(conversation) ?? "";
    const reason = `${conversation} is bound, but the gateway's own agent may still answer there. ${problem}`;
    throw new Failure("failed", reason.trim(), "The server keeps trying. Unbind it to give up.");
  }
}
