/** The command or the files that a tool call is about. Each agent puts them in fields of its own. No I/O. */
import * as z from "zod";
import type { ToolCall } from "../turn/events.ts";

const PATH_FIELDS = ["path", "file_path", "filePath", "filepath", "absolute_path", "notebook_path"];

const fields = z.record(z.string(), z.unknown()).catch({});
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
