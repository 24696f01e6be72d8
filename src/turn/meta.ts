/**
 * A key of ACP's `_meta`. A client that sets it to true among its capabilities finds under it, in each update of a
 * turn, the event that the update was drawn from.
 */
export const TURN_EVENT = "claw-acp/turnEvent";
