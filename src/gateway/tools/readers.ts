/** The calls that a read-only run may make. The gateway's mode covers only files and commands, and tools keep coming. */
import * as z from "zod";
import { maybeString } from "../../common/lenient.ts";
import { TOOL_NAMES } from "../../plugin/protocol.ts";
import type { ToolCall } from "../../turn/events.ts";

const FILES = ["read", "ls", "grep", "find", "image", "view_image", "pdf", "memory_get", "memory_search"];
const WEB = ["web_fetch", "web_search", "x_search"];
const SESSIONS = ["agents_list", "conversations_list", "sessions_history", "sessions_list", "sessions_search"];
const CATALOGS = ["skills_read", "skills_search", "tool_describe", "tool_search"];
const THE_TURN = ["ask_user", "get_goal", "progress_card", "structured_output", "update_plan"];
/** They run on this machine, which refuses all but the readers. */
const PROJECT = TOOL_NAMES;
const DENIED_BY_THE_MODE = ["apply_patch", "edit", "exec", "write"];

/** `sessions_spawn` is not among them: a subagent inherits the mode, but its calls are not seen from here. */
const HARMLESS = new Set([...FILES, ...PROJECT, ...WEB, ...SESSIONS, ...CATALOGS, ...THE_TURN, ...DENIED_BY_THE_MODE]);

const READING_ACTIONS = new Map([
  ["automations", ["get", "list", "runs", "status"]],
  ["cron", ["get", "list", "runs", "status"]],
  ["message", ["read", "search"]],
  ["nodes", ["describe", "status"]],
  ["process", ["list", "log", "poll"]],
  ["subagents", ["list"]],
]);

const fields = z.object({ action: maybeString, model: z.unknown().optional() }).catch({});

export function keepsReadOnly({ name, input }: ToolCall): boolean {
  const { action = "", model } = fields.parse(input);
  // Given a model, it switches a session to that one.
  if (name === "session_status") return !model;
  return HARMLESS.has(name) || (READING_ACTIONS.get(name)?.includes(action) ?? false);
}
