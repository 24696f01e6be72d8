/** A conversation that belongs to a coding agent has its session pinned to a model that fails every run. */
import type { SessionRow } from "./row.ts";

export const SILENT_PROVIDER = "claw-acp";
export const SILENT_MODEL = "silent";

export const BOUND = "This conversation is bound to a coding agent, whose answers the gateway does not hold.";
export const HOW_TO_ATTACH = 'To open it, run "claw-acp setup EDITOR --agents" or "claw-acp client --agents" ' +
  'where "claw-acp agents serve" runs.';

export const isBound = ({ modelProvider }: SessionRow): boolean => modelProvider === SILENT_PROVIDER;
