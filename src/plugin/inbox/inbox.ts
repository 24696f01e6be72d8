/** Which server has which place, and the messages that wait for each. A change is on disk before it is told. */
import { existsSync, readFileSync, renameSync, writeFileSync } from "node:fs";
import {
  CONTROL_LIFE_MINUTES,
  type Exchange,
  EXCHANGE_MS,
  type Exchanged,
  type InboxMessage,
  placeName,
  SPAWN,
  YES_OR_NO,
} from "./protocol.ts";
import { type Kept, type Owners, type Stored, storedIn } from "./stored.ts";

export const MOST_OF_ONE_SENDER = 100;
/** Of all who are no owners. */
const MOST_OF_OTHERS = 2_000;
const MOST_AT_ONCE = 100;
const KEPT_MS = 7 * 24 * 3_600_000;

/** After this much silence a server is away, and another may bind its places. */
const AWAY_MS = 3 * EXCHANGE_MS;
/** After this much, control words in its places go to any server: it may never return. A restart takes less. */
const GONE_MS = 60_000;

export class Inbox {
  #stored: Stored | undefined;
  readonly #seenAt = new Map<string, number>();
  /** Until they have had time to connect, all servers count as there. */
  readonly #startedAt: number;

  constructor(readonly path: string, private readonly now = Date.now) {
    this.#startedAt = now();
  }

  isBound({ address }: InboxMessage): boolean {
    return placeName(address) in this.#state.bound;
  }

  /** Whether it may answer a request that is open in its place. */
  isAnswer({ address, text, isForwarded }: InboxMessage): boolean {
    return !isForwarded && YES_OR_NO.test(text) && this.#isThere(this.#state.asking[placeName(address)], GONE_MS);
  }

  /** False if too many wait already. */
  keep(message: InboxMessage, isControl: boolean): boolean {
    const waiting = this.#waiting;
    if (waiting.some((kept) => kept.message.id === message.id)) return true;
    const serverId = this.#serverFor(placeName(message.address), isControl);
    const others = waiting.filter((kept) => !kept.message.isOwner);
    const own = waiting.filter((kept) => kept.message.sender === message.sender && kept.serverId === serverId);
    if (own.length >= MOST_OF_ONE_SENDER || (!message.isOwner && others.length >= MOST_OF_OTHERS)) return false;
    this.#save({ ...this.#state, waiting: [...waiting, { message, receivedAt: this.now(), serverId }] });
    return true;
  }

  /** Whether a server has asked for its messages since this one came. */
  isTaken({ id }: InboxMessage): boolean {
    const kept = this.#waiting.find(({ message }) => message.id === id);
    return !kept || (this.#seenAt.get(kept.serverId ?? "") ?? -Infinity) >= kept.receivedAt;
  }

  /** Whether an earlier message of the same place has come lately, and still waits. */
  followsAnother(message: InboxMessage): boolean {
    return this.#recentBefore(message).length > 0;
  }

  /** Whether its sender has asked for a session there, which the server has yet to bind. */
  followsSpawn(message: InboxMessage): boolean {
    return this.#recentBefore(message).some(({ sender, text, isForwarded }) =>
      sender === message.sender && !isForwarded && SPAWN.test(text)
    );
  }

  exchange({ serverId, bound, asking, done }: Exchange): Exchanged {
    this.#setAsideIfDamaged();
    const now = this.now();
    this.#seenAt.set(serverId, now);
    const isForeign = (owner?: string) => owner !== serverId && this.#isThere(owner, AWAY_MS);
    const withPlaces = (owners: Owners, places: string[]): Owners =>
      Object.fromEntries([
        ...Object.entries(owners).filter(([place, owner]) => owner !== serverId || places.includes(place)),
        ...places.filter((place) => !isForeign(owners[place])).map((place) => [place, serverId]),
      ]);
    const state = this.#save({
      bound: withPlaces(this.#state.bound, bound),
      asking: withPlaces(this.#state.asking, asking),
      waiting: this.#waiting.filter(({ message }) => !done.includes(message.id))
        .map((kept) => ({ ...kept, serverId: kept.serverId ?? serverId })),
    });
    return {
      messages: state.waiting.filter((kept) => kept.serverId === serverId).slice(0, MOST_AT_ONCE)
        .map(({ message, receivedAt }) => ({ ...message, ageMs: now - receivedAt })),
      foreign: Object.keys(state.bound).filter((place) => isForeign(state.bound[place])),
    };
  }

  #recentBefore({ id, address }: InboxMessage): InboxMessage[] {
    return this.#waiting.filter(({ receivedAt }) => this.now() - receivedAt < CONTROL_LIFE_MINUTES * 60_000)
      .map(({ message }) => message)
      .filter((other) => other.id !== id && placeName(other.address) === placeName(address));
  }

  #serverFor(place: string, isControl: boolean): string | undefined {
    const { bound: { [place]: bound }, asking: { [place]: asking } } = this.#state;
    if (!isControl) return bound ?? asking;
    return this.#isThere(bound, GONE_MS) ? bound : this.#isThere(asking, AWAY_MS) ? asking : undefined;
  }

  #isThere(serverId: string | undefined, longestSilenceMs: number): boolean {
    return serverId !== undefined && this.now() - (this.#seenAt.get(serverId) ?? this.#startedAt) < longestSilenceMs;
  }

  get #waiting(): Kept[] {
    return this.#state.waiting.filter(({ receivedAt }) => this.now() - receivedAt < KEPT_MS);
  }

  /** Throws for as long as the file cannot be read. */
  get #state(): Stored {
    if (!existsSync(this.path)) return { bound: {}, asking: {}, waiting: [] };
    return this.#stored ??= storedIn(readFileSync(this.path, "utf8"));
  }

  /** A server says anew what is bound, so its call is the time to start again. */
  #setAsideIfDamaged(): void {
    try {
      this.#state;
    } catch {
      renameSync(this.path, `${this.path}.damaged`);
    }
  }

  #save(state: Stored): Stored {
    const text = JSON.stringify(state);
    if (text === JSON.stringify(this.#state)) return state;
    writeFileSync(`${this.path}.new`, text, { mode: 0o600, flush: true });
    renameSync(`${this.path}.new`, this.path);
    return this.#stored = state;
  }
}
