/** Which of an agent's requests may be approved without asking anyone. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { ToolCall } from "../turn/events.ts";
import { fields, PATH_FIELDS } from "./call_subject.ts";
import { isReallyWithin } from "./real_paths.ts";

export interface PermissionRequest {
  call: ToolCall;
  toolCallId?: string;
  options: acp.PermissionOption[];
  /** Its own words, such as a warning, for a view that has room for them. */
  notes?: string[];
}

const FILE_READERS = ["read", "read_file", "readfile", "ls", "list_directory"];
const FILE_SEARCHERS = ["search", "grep", "grep_search", "glob", "find"];
const OTHER_SEARCHERS = ["web_search", "memory_search"];
const FOLDER_FIELDS = ["dir_path", "cwd"];

/**
 * A read under `folder`, or a search that names nothing outside it. An agent's `kind` can only count against a call:
 * the tool's name has to say that it reads, and its input has to agree. Real paths are compared, so a caller that
 * cannot see the folder approves no read of a file.
 */
export function isHarmlessRead(call: ToolCall, folder: string): boolean {
  const name = call.name.toLowerCase();
  const input = fields.parse(call.input);
  const contradicted = !["read", "search"].includes(call.kind) || call.diffs?.length || "command" in input;
  if (contradicted || ![...FILE_READERS, ...FILE_SEARCHERS, ...OTHER_SEARCHERS].includes(name)) return false;
  const paths = [
    ...[...PATH_FIELDS, ...FOLDER_FIELDS].map((field) => input[field]),
    ...name === "glob" || name === "find" ? globbed(input) : [],
    ...(call.locations ?? []).map(({ path }) => path),
  ].filter((path) => path !== undefined);
  if (paths.length === 0 && !FILE_SEARCHERS.includes(name)) return OTHER_SEARCHERS.includes(name);
  return [".", ...paths].every((path) => typeof path === "string" && isReallyWithin(folder, path));
}

/** A glob's pattern, also as it reads from the folder that is searched. Braces may hide a path, so they give null. */
function globbed({ pattern, path, dir_path }: Record<string, unknown>): unknown[] {
  if (typeof pattern !== "string") return [pattern];
  if (/\{[^}]*(\.\.|[/\\~])|\}[/\\]/.test(pattern)) return [null];
  return [pattern, `${path ?? dir_path ?? "."}/${pattern}`];
}

/** The option that allows or refuses this one call. A standing "always" is never chosen on a user's behalf. */
export function optionFor({ options }: PermissionRequest, allow: boolean): string | undefined {
  return options.find(({ kind }) => kind === (allow ? "allow_once" : "reject_once"))?.optionId;
}

/** A request's own words, such as a warning or where a command would run, without those that repeat its title. */
export function notesOf({ title, input }: ToolCall, { content }: acp.ToolCallUpdate): string[] {
  const { command, cwd } = fields.parse(input);
  const texts = (content ?? []).flatMap((each) =>
    each.type === "content" && each.content.type === "text" ? each.content.text : []
  );
  const notes = [
    ...typeof command === "string" ? [command] : [],
    ...typeof cwd === "string" ? [`In ${cwd}`] : [],
    ...texts.map((text) => text.replace(/^`{3,}\w*\n|\n`{3,}$/g, "")),
  ];
  return [...new Set(notes.map((note) => note.trim()))].filter((note) => note && note !== title.trim());
}
