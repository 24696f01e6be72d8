/**
 * A key of ACP's `_meta`. A client that sets it to true among its capabilities finds under it, in each update of a
 * turn, the event that the update was drawn from.
 */
export const TURN_EVENT = "claw-acp/turnEvent";

/** A request to the bridge. For a `cwd`, it gives the `sessionId` of the existing thread that its flags name, if any. */
export const CHOSEN_THREAD = "_claw-acp/chosen_thread";
