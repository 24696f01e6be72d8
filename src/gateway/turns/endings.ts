/** The gateway's words for how a run ended, as turn events. */
import type { Ending } from "../../turn/events.ts";

export const REFUSED: Ending = { type: "turn_completed", reason: "refusal" };
export const TIMED_OUT = failedWith("The run passed its time limit, so the gateway stopped it.");

export function completedBy(stopReason: string | undefined): Ending {
  return { type: "turn_completed", reason: stopReason === "length" ? "max_tokens" : "end_turn" };
}

export function failedWith(message: string | undefined): Ending {
  return { type: "turn_failed", message: message?.replace(/^⚠️\s*/, "") || "The run failed without giving a cause." };
}

/** Only `chat.abort` and `/stop` are known to be someone's doing. */
export function abortedBy(stopReason: string | undefined): Ending {
  if (stopReason === "timeout") return TIMED_OUT;
  return { type: "turn_cancelled", ...(stopReason === "rpc" || stopReason === "stop") && { elsewhere: true } };
}
