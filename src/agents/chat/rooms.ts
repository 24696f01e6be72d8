/** Wakes each conversation's room when the store or the gateway has news for it. */
import * as z from "zod";
import type { EventFrame } from "../../gateway/link/frames.ts";
import { subscribeToSessions } from "../../gateway/sessions/directory.ts";
import { lenient } from "../../common/lenient.ts";
import { controlOf } from "./control_words.ts";
import type { Parts } from "./parts.ts";
import { conversationOf } from "./places.ts";
import { type Duty, Room } from "./room.ts";
import { userRow } from "./rows.ts";

const sessionNews = z.object({ sessionKey: z.string(), message: lenient(userRow) });

export class Rooms {
  readonly #rooms = new Map<string, Room>();
  readonly #listening = new DisposableStack();

  constructor(private readonly parts: Parts) {
    this.#listening.use(parts.plane.store.watch(() => this.#wakeDeliveries()));
    this.#listening.use(parts.gateway.listen({ onEvent: (frame) => this.#receive(frame) }));
  }

  /** For each new connection. Subscribing comes before catching up, so that no message falls between the two. */
  async follow(): Promise<void> {
    await subscribeToSessions(this.parts.gateway);
    for (const conversation of this.parts.checkpoints.heard()) this.wake(conversation, "silence", "hear");
    this.#wakeDeliveries();
  }

  wake(conversation: string, ...duties: Duty[]): void {
    if (this.#listening.disposed) return;
    const room = this.#rooms.get(conversation) ?? new Room(this.parts, conversation);
    this.#rooms.set(conversation, room);
    room.wake(...duties);
  }

  problemAt(conversation: string): string | undefined {
    return this.#rooms.get(conversation)?.problem;
  }

  async close(): Promise<void> {
    this.#listening.dispose();
    await Promise.all(this.#rooms.values().map((room) => room.close()));
  }

  #wakeDeliveries(): void {
    if (this.#listening.disposed || !this.parts.gateway.hello) return;
    for (const conversation of this.parts.checkpoints.behind()) this.wake(conversation, "deliver");
  }

  #receive({ event, payload }: EventFrame): void {
    if (event !== "sessions.changed" && event !== "session.message") return;
    const { sessionKey, message } = sessionNews.safeParse(payload).data ?? {};
    if (!sessionKey) return;
    const { plane, checkpoints } = this.parts;
    if (plane.store.bindingAt(sessionKey)) {
      return this.wake(sessionKey, event === "sessions.changed" ? "silence" : "hear");
    }
    if (!message?.origin || !controlOf(message.text)) return;
    const conversation = conversationOf(sessionKey, message.origin.reference);
    if (checkpoints.sessionsAt(conversation).length > 0) this.wake(conversation, "hear");
  }
}
