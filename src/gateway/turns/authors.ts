/** Who began a stored turn, and where, in words for the user. No I/O. */
import type { PromptBlock, TurnEvent } from "../../turn/events.ts";
import { isBridgeName } from "../link/device_name.ts";
import { EXACT_COPY } from "../sessions/exact_copies.ts";
import { withoutBridgeLines } from "../sessions/message_lines.ts";
import { promptIdOf, textOfRow, type UserRow } from "./rows.ts";
import type { StoredTurn } from "./stored_turns.ts";
import { withoutMediaMarkers } from "./visible_text.ts";

const LONGEST_NAME = 60;

const A_JOB = "A scheduled job";
const A_TASK = "A background task";
const A_DEVICE = "A paired device";
const A_SESSION = "Another of the gateway's sessions";
const WAKES = new Map(Object.entries({
  "heartbeat": "A heartbeat",
  "exec": "A background command",
  "cron": A_JOB,
  "cron_failure_repair": A_JOB,
  "background-task": A_TASK,
  "task": A_TASK,
  "node": A_DEVICE,
  "device": A_DEVICE,
  "hook": "A hook",
  "plugin": "A plugin",
  "session": A_SESSION,
}));

const nameIn = (text: string) => [...text.replace(/[\s\p{Cc}\p{Cf}]+/gu, " ").trim()].slice(0, LONGEST_NAME).join("");
const capitalized = (word: string) => word.charAt(0).toUpperCase() + word.slice(1);

/** Without `namesWindows`, a bridge's prompt has no author: it may well be the user's own. */
function authorOfPrompt({ __openclaw, provenance }: UserRow, namesWindows: boolean): string | undefined {
  const { senderName, senderId, transport } = __openclaw ?? {};
  if (provenance?.kind === "inter_session") return A_SESSION;
  if (transport?.channel && transport.channel !== "webchat") {
    return `${nameIn(senderName ?? senderId ?? "Someone")} on ${capitalized(nameIn(transport.channel))}`;
  }
  const client = transport?.clients[0]?.displayName;
  if (client && !isBridgeName(client)) return `The client "${nameIn(client)}"`;
  return namesWindows ? "Another window" : undefined;
}

function authorOf({ id, trigger, prompt, rows: [first] }: StoredTurn, namesWindows: boolean): string | undefined {
  const { sourceTool = "", sourcePromptPrefix } = prompt?.provenance ?? {};
  const job = sourcePromptPrefix?.match(/^\[cron:\S+ (.+)\]$/)?.[1];
  switch (trigger) {
    case "prompt":
      return prompt && authorOfPrompt(prompt, namesWindows);
    case "job":
      return job ? `The scheduled job "${nameIn(job)}"` : A_JOB;
    case "wake":
      return WAKES.get(sourceTool) ??
        (prompt && /^\[OpenClaw heartbeat/.test(textOfRow(prompt)) ? "A heartbeat" : "The gateway");
    case "report":
      return id ? "A subagent's report" : undefined;
    case "post":
      if (first?.role !== "assistant" || first.failedRunId) return undefined;
      return first.openclawAutomation ? A_JOB : "A note from another client";
  }
}

/** A document's text, as the gateway adds it for the model. */
const FILE_TEXT = /\s*^<file name="[^"\n]*"[^>\n]*>\n[^]*?\n<\/file>$/gm;

/** A row has no bytes of what was attached to it, so that is named. */
function blocksOf(prompt: UserRow | undefined): PromptBlock[] {
  const media = prompt?.__openclaw?.media ?? [];
  const attached = media.filter(({ fileName }) => fileName !== EXACT_COPY)
    .map(({ fileName, contentType }) => `[Attached: ${nameIn(fileName ?? contentType ?? "a file")}]`);
  const { text: stored, hadMedia } = withoutMediaMarkers(prompt ? withoutBridgeLines(textOfRow(prompt)) : "");
  if (hadMedia && media.length === 0) attached.push("[Attached: a file]");
  const typed = media.length > 0 ? stored.replace(FILE_TEXT, "") : stored;
  const text = [typed, ...attached].filter(Boolean).join("\n");
  return text ? [{ type: "text", text }] : [];
}

/** A prompt that the gateway wrote itself is never shown. */
export function startOf(turn: StoredTurn | undefined, { namesWindows = false } = {}): TurnEvent {
  const author = turn && authorOf(turn, namesWindows);
  return {
    type: "turn_started",
    prompt: turn?.trigger === "prompt" ? blocksOf(turn.prompt) : [],
    ...author && { author },
  };
}

export function steerOf(row: UserRow): TurnEvent {
  const author = authorOfPrompt(row, false);
  return { type: "prompt_added", id: promptIdOf(row), prompt: blocksOf(row), ...author && { author } };
}
