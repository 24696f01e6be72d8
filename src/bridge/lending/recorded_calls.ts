/**
 * Lent calls of which only the ledger knows the outcome. Such an edit is stored at the end of a turn that was cut off
 * before the gateway had given it a place. A load draws it there too if the gateway is away, and ACP cannot move it
 * later. The ledger can.
 * @module
 */
import type { TurnEvent } from "../../turn/events.ts";

const callOf = (event: TurnEvent) => "id" in event ? event.id : undefined;

export class RecordedCalls {
  /** What has been drawn of them, and has no place yet. */
  #unplaced: TurnEvent[] = [];

  constructor(private readonly stored: readonly TurnEvent[] = []) {}

  /** Draws an event of the turn, and gives what is to be stored at this place. */
  draw(event: TurnEvent, draw: (event: TurnEvent) => TurnEvent[]): TurnEvent[] {
    if (this.stored.includes(event)) {
      this.#unplaced.push(...draw(event));
      return [];
    }
    const isOfCall = (each: TurnEvent) => callOf(each) === callOf(event);
    // The gateway may have given up an edit that was made all the same.
    const known = this.stored.find((each) =>
      each.type === "tool_finished" && each.type === event.type && isOfCall(each)
    );
    const placed = this.#unplaced.filter(isOfCall);
    this.#unplaced = this.#unplaced.filter((each) => !isOfCall(each));
    return [...placed, ...draw(known ?? event)];
  }

  /** Those that the gateway never placed. */
  get unplaced(): readonly TurnEvent[] {
    return this.#unplaced;
  }
}
