import type { TurnEvent } from "../../turn/events.ts";
import { changesText } from "../changes/changes.ts";
import type { PlaneEvent } from "./records.ts";

/** A stored event as one of its turn, for whoever watches the run outside a chat. */
export function asTurnEvent(event: PlaneEvent): TurnEvent | undefined {
  switch (event.type) {
    case "note":
      return { type: "status", text: event.text };
    case "permission_asked":
      return { type: "status", text: `Asking in its conversation: ${event.title}` };
    case "changes":
      return { type: "status", text: changesText(event.changes) };
    case "stop_requested":
    case "outcome":
    case "unbound":
      return undefined;
    default:
      return event;
  }
}
