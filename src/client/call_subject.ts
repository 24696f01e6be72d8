/** The command or the files that a tool call is about. Each agent puts them in fields of its own. No I/O. */
import { basename, relative, resolve } from "node:path";
import * as z from "zod";
import { pathWithin } from "../common/paths.ts";
import type { ToolCall } from "../turn/events.ts";

export const PATH_FIELDS = ["path", "file_path", "filePath", "filepath", "absolute_path", "notebook_path"];

export const fields = z.record(z.string(), z.unknown()).catch({});
const commandLine = z.union([z.string(), z.array(z.string()).transform((words) => words.join(" "))]);

export function commandOf({ command, input }: ToolCall): string | undefined {
  return command?.line ?? commandLine.safeParse(fields.parse(input).command).data;
}

export function pathsOf({ kind, input, diffs = [], locations = [] }: ToolCall): string[] {
  // The location of a command is the folder that it runs in.
  if (kind === "execute") return [];
  const given = fields.parse(input);
  const paths = [...[...diffs, ...locations].map(({ path }) => path), ...PATH_FIELDS.map((field) => given[field])];
  return [...new Set(paths.filter((path) => typeof path === "string"))];
}

/** With a title that names the command or the files, where the agent's own says only "bash" or "Editing files". */
export function withSubject(call: ToolCall, folder: string): ToolCall {
  const command = commandOf(call);
  if (command) return call.title.includes(command) ? call : { ...call, title: command };
  const paths = pathsOf(call);
  // A title that is nothing but the path, or its end, does not say what is done to it.
  const verb = call.title.startsWith(call.name) ? call.kind : call.name;
  const title = paths.some((path) => path.endsWith(call.title)) ? verb : call.title;
  const isNamed = (path: string) => ` ${title} `.replace(/[/\\'"`:,()]/g, " ").includes(` ${basename(path)} `);
  const unnamed = paths.filter((path) => !isNamed(path))
    .map((path) => pathWithin(folder, path) ? relative(folder, resolve(folder, path)) || "." : path);
  return unnamed.length > 0 ? { ...call, title: `${title} ${unnamed.join(", ")}` } : call;
}
