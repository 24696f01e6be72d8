/** The gateway's read-only mode covers files and commands. These tools of its own stay, and act elsewhere. */
import * as z from "zod";
import { maybeString } from "../../common/lenient.ts";
import type { ToolCall } from "../../turn/events.ts";

const ACTING_TOOLS = new Set(
  ("automations browser computer conversations_send conversations_turn cron gateway message nodes sessions " +
    "sessions_send skill_workshop terminal").split(" "),
);
const READING_ACTIONS = new Set(["get", "list", "read", "runs", "search", "status"]);

const fields = z.object({ action: maybeString, runtime: maybeString }).catch({});

export function escapesReadOnly({ name, input }: ToolCall): boolean {
  const { action = "", runtime } = fields.parse(input);
  // The gateway's own subagents inherit the mode. A coding agent that it starts does not know of it.
  if (name === "sessions_spawn") return runtime === "acp";
  return ACTING_TOOLS.has(name) && !READING_ACTIONS.has(action);
}
