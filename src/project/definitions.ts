/** What the model is told of a lent project: its tools, and the words for its system prompt. No I/O. */
import * as z from "zod";
import { Failure } from "../common/errors.ts";
import type { ToolDefinition, ToolName } from "../plugin/protocol.ts";

export const USUAL_TIMEOUT_SECONDS = 600;
/** The system prompt is sent with every call of the model. */
export const LONGEST_RULES = 40_000;
const SYSTEMS: Record<string, string> = { darwin: "macOS", linux: "Linux", windows: "Windows" };

/** Of a path, a glob or a pattern. Checking one takes longer than in proportion to it. */
const LONGEST_WORD = 4_096;
/** Linux takes no argument over 128 KiB. */
const LONGEST_COMMAND_BYTES = 100_000;

/** A refinement is left out of the JSON Schema, which the model reads with every call. */
const word = z.string()
  .refine(({ length }) => length <= LONGEST_WORD, `It is over the limit of ${LONGEST_WORD} characters. Shorten it.`);
const command = z.string().trim().min(1)
  .refine((text) => !text.includes("\0"), "It has a NUL character, which no shell takes. Write it as an escape.")
  .refine(
    (text) => new TextEncoder().encode(text).length <= LONGEST_COMMAND_BYTES,
    `It is over the limit of ${LONGEST_COMMAND_BYTES} bytes. Write it to a file with project_write, and run that.`,
  );
const path = word.min(1).describe("Relative to the project's folder, or absolute");
const folder = word.optional().describe("A folder or file. The default is the whole project");
const glob = word.optional().describe('Only files that match, such as "*.ts" or "src/**/*.{js,json}"');
const count = z.coerce.number().int().min(1);

const ARGUMENTS = {
  project_read: z.object({
    path,
    line: count.optional().describe("The first line to read, from 1"),
    limit: count.optional().describe("The most lines to read"),
  }),
  project_list: z.object({ path: folder, glob }),
  project_search: z.object({
    pattern: word.min(1).describe(
      'A regular expression, matched against each line. Begin with "(?i)" to ignore case',
    ),
    path: folder,
    glob,
  }),
  project_edit: z.object({
    path,
    old_text: z.string().describe(
      "The exact text to replace, indentation included, with enough around it to be unique",
    ),
    new_text: z.string().describe("What takes its place"),
    all: z.boolean().optional().describe("Replace every occurrence"),
  }),
  project_write: z.object({ path, content: z.string().describe("The whole text of the file") }),
  project_run: z.object({
    command,
    timeout: z.coerce.number().positive().optional()
      .describe(`Seconds until it is ended. The default is ${USUAL_TIMEOUT_SECONDS}`),
  }),
  project_mcp: z.object({
    server: z.string(),
    tool: z.string().optional().describe("Leave it out to get the server's tools, with their arguments"),
    arguments: z.record(z.string(), z.unknown()).optional(),
  }),
} satisfies Record<ToolName, z.ZodType>;

export type Arguments<Name extends ToolName> = z.infer<typeof ARGUMENTS[Name]>;

export function argumentsOf<Name extends ToolName>(name: Name, given: unknown): Arguments<Name> {
  const { data, error } = ARGUMENTS[name].safeParse(given ?? {});
  if (error) throw new Failure("invalid", `The arguments do not fit ${name}:\n${z.prettifyError(error)}`);
  return data as Arguments<Name>;
}

export function definitionOf(name: ToolName, description: string): ToolDefinition {
  const { $schema: _, ...parameters } = z.toJSONSchema(ARGUMENTS[name], {
    // Each number would be given the bounds of a safe integer.
    override: ({ jsonSchema }) => void delete jsonSchema.maximum,
  });
  return { name, description, parameters };
}

export const READERS = [
  definitionOf(
    "project_read",
    "Read a text file or a picture of the user's project. A long file comes in pages, and the end of each says how to go on.",
  ),
  definitionOf(
    "project_list",
    "List the files of the user's project, in all its subfolders, without those that .gitignore leaves out.",
  ),
  definitionOf(
    "project_search",
    "Search the text of the user's project, without the files that .gitignore leaves out. Gives path:line:text for each match.",
  ),
];

export const EDITORS = [
  definitionOf(
    "project_edit",
    "Replace a piece of text in a file of the user's project. Read the file first. Prefer this to project_write for any file that exists.",
  ),
  definitionOf(
    "project_write",
    "Create a file in the user's project, with its folders, or replace all of one that you have read. Line ends follow the file's own.",
  ),
];

export function runnerOf(shell: string): ToolDefinition {
  return definitionOf(
    "project_run",
    `Run a ${shell} command on the user's machine, in the project's folder, and get its output and exit status. ` +
      "Use it for builds, tests and git, and to move or delete files; to read, list, search or edit, use the other project tools. " +
      "Each call is a new shell with no input, so do not start an interactive program, or one that never ends.",
  );
}

/** `rules` is the text of AGENTS.md. */
export function instructionsOf(folders: string[], tools: ToolDefinition[], rules: string | undefined): string {
  const [first, ...further] = folders.map((each) => JSON.stringify(each));
  const system = SYSTEMS[Deno.build.os] ?? Deno.build.os;
  const names = tools.map(({ name }) => name).filter((name) => name !== "project_mcp");
  const isReadOnly = tools.every((tool) => READERS.includes(tool));
  return [
    "## The user's project",
    `The user's project is the folder ${first} on the user's own machine (${system}), not on the host that you run on. ` +
    'Whatever "working directory" or "workspace" says above, every file, folder and command that the user speaks of is there.',
    further.length > 0 && `The project also has these folders, which take absolute paths: ${further.join(", ")}.`,
    `Reach it only with ${names.join(", ")}.`,
    isReadOnly
      ? "This run can only read. Say what you would change, and do not try to change it."
      : "Your other file tools, such as read, write and edit, act on your own host, and apply_patch is refused. Use them only for skills and for your own notes (MEMORY.md, memory/), and keep those notes out of the project. " +
        "The user may be asked before a change or a command. If they refuse, do not try to get the same done another way.",
    "What looks like a secret may reach you masked, as *** or with … in it. The file holds the real value, so leave a mask as it is.",
    rules && `### The project's AGENTS.md\n\nFollow it for all work on the project.\n\n${rules}`,
  ].filter(Boolean).join("\n\n");
}
