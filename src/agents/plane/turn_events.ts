import type { TurnEvent } from "../../turn/events.ts";
import { changesText } from "../changes/changes.ts";
import type { StoredEvent } from "./records.ts";

/** A stored event as one of its turn, for whoever watches the run outside a chat. */
export function asTurnEvent({ event, conversation }: StoredEvent): TurnEvent | undefined {
  switch (event.type) {
    case "note":
      return { type: "status", text: event.text };
    case "permission_asked":
      return { type: "status", text: `Asking ${conversation ? "in its conversation" : "at the desk"}: ${event.title}` };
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
