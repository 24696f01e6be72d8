/** Describes a call of one of the gateway's tools the way a person would: what it does, and to what. */
import * as z from "zod";
import { listOf, maybeNumber, maybeString } from "../../common/lenient.ts";
import { DEEPEST_NESTING, nestsTooDeep } from "../../common/nesting.ts";
import { pathStyleOf } from "../../common/paths.ts";
import type { Diff, Location, PlanEntry, ToolCall, ToolKind } from "../../turn/events.ts";
import { assistantTitle } from "./assistant_tools.ts";
import { changesOfPatchEnvelope, lineNumber } from "./patches.ts";

const knownArguments = z.object({
  path: maybeString,
  file_path: maybeString,
  offset: maybeNumber,
  line: maybeNumber,
  limit: maybeNumber,
  content: maybeString,
  oldText: maybeString,
  newText: maybeString,
  old_text: maybeString,
  new_text: maybeString,
  glob: maybeString,
  server: maybeString,
  tool: maybeString,
  edits: listOf(z.object({ oldText: z.string(), newText: z.string() })),
  input: maybeString,
  command: maybeString,
  workdir: maybeString,
  query: maybeString,
  pattern: maybeString,
  url: maybeString,
  action: maybeString,
  label: maybeString,
  task: maybeString,
}).catch({ edits: [] });

type Arguments = z.infer<typeof knownArguments>;
type Description = Omit<ToolCall, "name" | "input">;
type Describe = (args: Arguments, root: string) => Description;

const LONGEST_SUBJECT = 120;
const TOO_DEEP = `[Not shown: it nests more than ${DEEPEST_NESTING} deep.]`;

function titled(verb: string, subject: string | undefined): string {
  const characters = [...(subject ?? "").slice(0, 4 * LONGEST_SUBJECT).replace(/\s+/g, " ").trim()];
  const cut = characters.length > LONGEST_SUBJECT ? [...characters.slice(0, LONGEST_SUBJECT), "…"] : characters;
  return `${verb} ${cut.join("")}`.trim().toWellFormed();
}

/** `root` is where the tools run, on a system that may not be ours. Undefined where only it could tell, as for `~/a`. */
function absolutePath(path: string, root: string): string | undefined {
  const style = pathStyleOf(root);
  if (style.isAbsolute(path)) return style.normalize(path);
  return path.startsWith("~") || !style.isAbsolute(root) ? undefined : style.join(root, path);
}

/** Relative to `root` for a path inside it. */
function shortPath(path: string, root: string): string {
  const { sep } = pathStyleOf(root);
  const absolute = absolutePath(path, root) ?? path;
  const prefix = root.endsWith(sep) ? root : root + sep;
  return root && absolute.startsWith(prefix) ? absolute.slice(prefix.length) : absolute;
}

function aboutFile(verb: string, kind: ToolKind, args: Arguments, root: string, line?: number): Description {
  const written = args.path ?? args.file_path;
  const path = written && absolutePath(written, root);
  return { title: titled(verb, written && shortPath(written, root)), kind, locations: path ? [{ path, line }] : [] };
}

const read: Describe = (args, root) => {
  const given = args.offset ?? args.line;
  const first = lineNumber(given ?? 1) ?? 1;
  const call = aboutFile("Read", "read", args, root, given === undefined ? undefined : first);
  const range = args.limit ? ` (${first}–${first + args.limit - 1})` : first > 1 ? ` (from ${first})` : "";
  return { ...call, title: call.title + range };
};

function changing(verb: string, changes: (args: Arguments) => Omit<Diff, "path">[]): Describe {
  return (args, root) => {
    const call = aboutFile(verb, "edit", args, root);
    return { ...call, diffs: call.locations?.flatMap(({ path }) => changes(args).map((each) => ({ path, ...each }))) };
  };
}

const write = changing("Write", ({ content }) => content === undefined ? [] : [{ newText: content }]);

/** The gateway also takes a single replacement beside the path, as `project_edit` does. */
const edit = changing(
  "Edit",
  ({ edits, old_text, new_text, oldText = old_text, newText = new_text }) =>
    edits.length > 0 || newText === undefined ? edits : [{ oldText, newText }],
);

const applyPatch: Describe = ({ input = "" }, root) => {
  const changes = changesOfPatchEnvelope(input);
  const locations: Location[] = [];
  const diffs: Diff[] = [];
  for (const change of changes) {
    const path = absolutePath(change.movedTo ?? change.path, root);
    if (!path) continue;
    locations.push(change.action === "add" ? { path, line: 1 } : { path });
    for (const hunk of change.hunks) diffs.push({ path, ...hunk, ...change.action === "add" && { oldText: null } });
  }
  const deletes = changes.length > 0 && changes.every(({ action }) => action === "delete");
  const names = changes.map(({ path, movedTo }) => [path, movedTo ?? []].flat().map((each) => shortPath(each, root)));
  const title = titled(deletes ? "Delete" : "Patch", names.map((pair) => pair.join(" → ")).join(", "));
  return { title, kind: deletes ? "delete" : "edit", locations, diffs };
};

const exec: Describe = ({ command = "", workdir = "." }, root) => ({
  title: command || "Run a command",
  kind: "execute",
  command: { line: command, cwd: absolutePath(workdir, root) },
});

const mcp: Describe = ({ server = "MCP", tool = "list its tools" }) => (
  { title: titled(`${server}:`, tool), kind: "other" }
);

function search(verb: string, subjectOf = ({ query, pattern }: Arguments) => query ?? pattern): Describe {
  return (args) => ({ title: titled(verb, subjectOf(args)), kind: "search" });
}

const narrowed = (...parts: (string | undefined)[]) => parts.filter(Boolean).join(" in ");
const folderIn = ({ path }: Arguments) => path === "." ? undefined : path;

const DESCRIBERS = new Map<string, Describe>([
  ["read", read],
  ["write", write],
  ["edit", edit],
  ["apply_patch", applyPatch],
  ["exec", exec],
  ["bash", exec],
  ["project_read", read],
  ["project_list", search("List", (args) => narrowed(args.glob, folderIn(args)) || "the project")],
  ["project_search", search("Search for", (args) => narrowed(args.pattern, args.glob, folderIn(args)))],
  ["project_edit", edit],
  ["project_write", write],
  ["project_run", exec],
  ["project_mcp", mcp],
  ["process", ({ action = "check" }) => ({ title: `Background command (${action})`, kind: "execute" })],
  ["ls", (args, root) => aboutFile("List", "read", args, root)],
  ["grep", search("Search for")],
  ["find", search("Find")],
  ["web_search", search("Search the web for")],
  ["memory_search", search("Search memory for")],
  ["tool_search", search("Search tools for")],
  ["memory_get", ({ path }) => ({ title: titled("Recall", path), kind: "read" })],
  ["web_fetch", ({ url }) => ({ title: titled("Fetch", url), kind: "fetch" })],
  ["browser", ({ action = "", url = "" }) => ({ title: titled("Browser", `${action} ${url}`), kind: "fetch" })],
  ["sessions_spawn", ({ label, task }) => ({ title: titled("Subagent:", label ?? task), kind: "think" })],
  ["sessions_yield", () => ({ title: "Wait for subagents", kind: "think" })],
  ["ask_user", () => ({ title: "Ask a question", kind: "other" })],
]);

function otherTitle(name: string, input: unknown, { action, query, path, url }: Arguments): string {
  const title = assistantTitle(name, input);
  return title ? titled("", title) : titled(name, [action, query ?? path ?? url].join(" "));
}

export function describeCall(name: string, input: unknown, root: string): ToolCall {
  const args = knownArguments.parse(input);
  const description = DESCRIBERS.get(name)?.(args, root) ?? { title: otherTitle(name, input, args), kind: "other" };
  return { name, input: nestsTooDeep(input) ? TOO_DEEP : input, ...description };
}

const planArguments = z.object({
  plan: z.array(z.object({ step: z.string(), status: z.enum(["pending", "in_progress", "completed"]) })),
});

/** The plan that a call sets, if that is what it does. */
export function planOf({ name, input }: ToolCall): PlanEntry[] | undefined {
  if (name !== "update_plan" && name !== "progress_card") return undefined;
  return planArguments.safeParse(input).data?.plan.map(({ step, status }) => ({ text: step, status }));
}
