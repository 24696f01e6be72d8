/**
 * A key of ACP's `_meta`. A client that sets it to true among its capabilities finds under it, in each update of a
 * turn, the event that the update was drawn from.
 */
export const TURN_EVENT = "claw-acp/turnEvent";

/** A request to the bridge. For a `cwd`, it gives the `sessionId` of the existing thread that its flags name, if any. */
export const CHOSEN_THREAD = "_claw-acp/chosen_thread";

/**
 * A key of ACP's `_meta`. A client that sets it to true among its capabilities takes other authors' turns at any time.
 * It finds under it, in a `session_info_update`, either `connected`, or such a `turn` and whether that is `running`.
 */
export const ACTIVITY = "claw-acp/activity";

/** A key of `_meta` in `session/new`. With true, the thread gets a session of its own, whatever the flags name. */
export const OWN_SESSION = "claw-acp/ownSession";
