/** The editor's files as tools. The editor does the reading and writing, so unsaved edits count. */
import { createTwoFilesPatch } from "diff";
import { relative } from "node:path";
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { pathWithin } from "../../common/paths.ts";
import { textResult } from "../../tool-host/protocol.ts";
import { codeBlock } from "../../turn/markdown.ts";
import { type Editor, isMissingFile } from "../editor.ts";
import { textContent } from "../updates/projector.ts";
import { Review } from "./review.ts";
import type { EditorTool, ToolContext } from "./tool.ts";

/** The gateway gives a call 30 s, and a wait for the user counts against that. */
const DECISION_WAIT_MS = 25_000;
/** The gateway cuts a result at 64,000 characters, and does not say where to go on. */
const LONGEST_READ_CHARS = 60_000;
const LONGEST_PATCH_CHARS = 20_000;

const path = z.string().describe("Relative to the project's first folder, or absolute within any of its folders");
const readArguments = z.object({
  path,
  line: z.int().min(1).optional().describe("The first line to read, from 1"),
  limit: z.int().min(1).optional().describe("The most lines to read"),
});
const writeArguments = z.object({ path, content: z.string().describe("The whole new text") });
const fileText = z.object({ content: z.string() });

const parametersOf = (schema: z.ZodType) => ({ ...z.toJSONSchema(schema, { io: "input" }), $schema: undefined });

/** A write that the user has been asked about. `before` is null for a new file, and absent if it cannot be read. */
interface Proposal {
  before: string | null | undefined;
  after: string;
  review: Review;
}

/** For one turn: a question that is still open when the turn ends is withdrawn with it. */
export class EditorFiles {
  /** By path. */
  readonly #proposals = new Map<string, Proposal>();

  constructor(
    private readonly editor: Editor,
    private readonly folder: string,
    private readonly further: string[] = [],
    private readonly waitMs = DECISION_WAIT_MS,
  ) {}

  tools(): EditorTool[] {
    const { readTextFile, writeTextFile } = this.editor.capabilities.fs ?? {};
    const read: EditorTool = {
      name: "editor_read_file",
      description: "Read a text file of the project that is open in the user's editor, with its unsaved edits.",
      parameters: parametersOf(readArguments),
      serve: (params, { call }) => this.#read(readArguments.parse(params), call),
    };
    const write: EditorTool = {
      name: "editor_write_file",
      description:
        "Create or replace a text file of the project that is open in the user's editor. The user reviews it first.",
      parameters: parametersOf(writeArguments),
      serve: (params, context) => this.#write(writeArguments.parse(params), context),
    };
    return [...readTextFile ? [read] : [], ...writeTextFile ? [write] : []];
  }

  #confined(given: string): string {
    const absolute = pathWithin(this.folder, given, this.further);
    if (absolute) return absolute;
    const folders = [this.folder, ...this.further].join(" or ");
    throw new Failure("invalid", `${given} is outside the project.`, `Give a path within ${folders}.`);
  }

  async #read({ path, line, limit }: z.infer<typeof readArguments>, signal: AbortSignal): Promise<object> {
    const reply = await this.editor.request("fs/read_text_file", { path: this.#confined(path), line, limit }, signal);
    const { content } = fileText.parse(reply);
    if (content.length <= LONGEST_READ_CHARS) return textResult(content || "(empty)");
    const shown = content.slice(0, content.lastIndexOf("\n", LONGEST_READ_CHARS) + 1 || LONGEST_READ_CHARS)
      .toWellFormed();
    const next = (line ?? 1) + Math.max(1, shown.split("\n").length - 1);
    const lost = shown.endsWith("\n") ? "" : ` The rest of line ${next - 1} is too long to read with this tool.`;
    return textResult(`${shown}\n[Cut here.${lost} Call again with line ${next} to go on.]`);
  }

  async #write({ path: given, content }: z.infer<typeof writeArguments>, context: ToolContext): Promise<object> {
    const path = this.#confined(given);
    const proposal = this.#proposal(path, await this.#current(path, context.call), content, context);
    const decision = await proposal.review.decisionWithin(this.waitMs);
    if (decision === "undecided") {
      const remedy = "Repeat this call with the same arguments to keep waiting.";
      throw new Failure("failed", "The user has not decided yet, and nothing is written.", remedy);
    }
    context.call.throwIfAborted();
    // Of two calls that wait on one review, only the first may act on its decision.
    if (this.#proposals.get(path) !== proposal) throw new Failure("failed", "Another write took this one's place.");
    this.#proposals.delete(path);
    if (decision === "refused") {
      throw new Failure("failed", "The user did not allow this write, and nothing is written.");
    }
    if (await this.#current(path, context.call) !== proposal.before) {
      const reason = "The file changed while the user was deciding, and nothing is written.";
      throw new Failure("failed", reason, "Read it again, then write anew.");
    }
    context.call.throwIfAborted();
    await this.editor.request("fs/write_text_file", { path, content });
    return textResult(`Wrote ${path}.`, changeDetails(path, proposal.before, content));
  }

  /** A repeated call joins the open proposal. Other text replaces it, as no call would act on its decision. */
  #proposal(path: string, before: Proposal["before"], after: string, { toolCallId, turn }: ToolContext): Proposal {
    const open = this.#proposals.get(path);
    if (open?.after === after) return open;
    open?.review.withdraw();
    const change = before === undefined
      ? textContent(codeBlock(after))
      : { type: "diff" as const, path, oldText: before, newText: after };
    const title = `Write ${relative(this.folder, path)}`;
    const toolCall = { toolCallId, title, kind: "edit" as const, locations: [{ path }], content: [change] };
    const proposal = { before, after, review: new Review(this.editor, toolCall, turn) };
    this.#proposals.set(path, proposal);
    return proposal;
  }

  async #current(path: string, signal: AbortSignal): Promise<Proposal["before"]> {
    if (!this.editor.capabilities.fs?.readTextFile) return undefined;
    try {
      return fileText.parse(await this.editor.request("fs/read_text_file", { path }, signal)).content;
    } catch (error) {
      signal.throwIfAborted();
      return isMissingFile(error) ? null : undefined;
    }
  }
}

/** The same details as the gateway's own `write` gives, so that the finished call shows its diff, also after a load. */
function changeDetails(path: string, before: Proposal["before"], after: string): object | undefined {
  if (typeof before !== "string") return before === null ? { created: true } : undefined;
  const patch = createTwoFilesPatch(path, path, before, after, "", "", { context: 3, maxEditLength: 1_000 });
  return patch && patch.length <= LONGEST_PATCH_CHARS ? { patch } : undefined;
}
