/** The work of the project's tools, for one agent of a thread. It decides what is asked of the user, and knows nothing of ACP. */
import { Failure } from "../common/errors.ts";
import { withoutEscapes } from "../common/escapes.ts";
import { LONGEST_TIMER_MS } from "../common/waiting.ts";
import type { ToolResult } from "../plugin/protocol.ts";
import type { Diff, ToolOutcome } from "../turn/events.ts";
import { type Access, type Action, rulingOn, standingLeaveFor } from "./access.ts";
import { editOf } from "./changes.ts";
import type { CommandWatcher, Shell } from "./command.ts";
import { type Arguments, argumentsOf, USUAL_TIMEOUT_SECONDS } from "./definitions.ts";
import { edited, type Rewrite, rewritten } from "./edits.ts";
import { type Folder, type Found, type Located, textIn } from "./folder.ts";
import { pageOf, SeenFiles } from "./pages.ts";

export type Permission = { action: Action; file?: Located; diff?: Diff };

/** One call as its user sees it. */
export interface Onlooker extends CommandWatcher {
  ask(permission: Permission): Promise<"once" | "always" | "no">;
  /** Resolves once the user can see the call. */
  untilShown(): Promise<void>;
  /** Aborts when no one waits for the call any more. */
  signal: AbortSignal;
}

/** `outcome` is for the user, where it says more than the gateway's masked and shortened copy of `result`. */
export interface Done {
  result: ToolResult;
  outcome?: ToolOutcome;
}

export const textResult = (text: string, details?: ToolResult["details"]): ToolResult => (
  { content: [{ type: "text", text }], details }
);

export class Project {
  readonly #seen = new SeenFiles();

  constructor(
    private readonly cwd: string,
    private readonly folder: Folder,
    private readonly shell: Shell | undefined,
    private readonly thread: { access: Access },
  ) {}

  async call(tool: string, args: unknown, user: Onlooker): Promise<Done> {
    const { folder } = this;
    switch (tool) {
      case "project_read":
        return { result: await this.#read(argumentsOf(tool, args), user) };
      case "project_list": {
        const { path = ".", glob } = argumentsOf(tool, args);
        await this.#readable(path, user);
        return foundResult(await folder.list({ path, glob }), "No files.");
      }
      case "project_search":
        return foundResult(await folder.search({ path: ".", ...argumentsOf(tool, args) }), "No matches.");
      case "project_edit": {
        const { path, old_text, new_text, all } = argumentsOf(tool, args);
        return await this.#change(path, user, (before, { name }) => {
          if (before === null) throw noSuchFile(name, "Create it with project_write.");
          return edited(before, { all, old_text: meantFor(before, old_text), new_text: meantFor(before, new_text) });
        });
      }
      case "project_write": {
        const { path, content } = argumentsOf(tool, args);
        return await this.#change(path, user, (before, file) => {
          this.#seen.checkMayReplace(file, before);
          return rewritten(before, meantFor(before, content));
        });
      }
      case "project_run": {
        const { command, timeout } = argumentsOf(tool, args);
        return await this.#run({ command: withoutEscapes(command), timeout }, user);
      }
    }
    throw new Failure("invalid", `${tool} is not on offer here.`);
  }

  async #readable(path: string, user: Onlooker): Promise<Located> {
    const file = await this.folder.locate(path);
    await this.#permit({ action: { kind: "read", isSensitive: file.isSensitive }, file }, user);
    return file;
  }

  async #read({ path, ...range }: Arguments<"project_read">, user: Onlooker): Promise<ToolResult> {
    const file = await this.#readable(path, user);
    const contents = await this.folder.read(file.path);
    if (!contents) throw noSuchFile(file.name, "Look for it with project_list.");
    if (contents.kind === "image") {
      const { mimeType, data } = contents;
      return { content: [{ type: "text", text: `The picture ${file.name}.` }, { type: "image", mimeType, data }] };
    }
    const { text, next } = pageOf(contents.text, range);
    this.#seen.read(file.path, contents.text, range.line ?? 1, next);
    return textResult(text);
  }

  async #change(
    given: string,
    user: Onlooker,
    rewrite: (before: string | null, file: Located) => Rewrite,
  ): Promise<Done> {
    const { folder } = this;
    const file = await folder.locate(given);
    const { path, name, isSensitive } = file;
    const action = { kind: "edit", isSensitive } as const;
    this.#checkAllowed(action);
    const before = await textIn(folder, file);
    const { text, note } = await Promise.try(rewrite, before, file).catch(async (error) => {
      // Whether an edit fits tells what the file holds.
      await this.#permit({ action: { kind: "read", isSensitive }, file }, user);
      throw error;
    });
    await this.#permit({ action, file, diff: { path, oldText: before, newText: text } }, user);
    await folder.write(path, before, text);
    // An editor may format a file as it saves it.
    const after = await textIn(folder, file).catch(() => null) ?? text;
    this.#seen.changed(path, before, after);
    const output = [
      `${before === null ? "Created" : "Changed"} ${name}.`,
      after !== text && "The editor reformatted it, so read it before you edit it again.",
      note,
    ].filter(Boolean).join(" ");
    const result = textResult(output, before === null ? { created: true } : undefined);
    return { result, outcome: { ok: true, output, ...editOf(path, before, after) } };
  }

  async #run({ command, timeout = USUAL_TIMEOUT_SECONDS }: Arguments<"project_run">, user: Onlooker): Promise<Done> {
    await this.#permit({ action: { kind: "command", command } }, user);
    if (!this.shell) throw new Failure("failed", "Commands cannot be run on the user's machine in this thread.");
    const request = { command, cwd: this.cwd, timeoutMs: Math.min(timeout * 1000, LONGEST_TIMER_MS) };
    const { output, exit, timedOut } = await this.shell.run(request, user, user.signal);
    const ending = timedOut
      ? `(Command was ended after ${timeout} s. If it needs longer, give a larger timeout.)`
      : exit.signal
      ? `(Command was ended by ${exit.signal})`
      : `(Command exited with code ${exit.code})`;
    const details = { exitCode: exit.code ?? undefined, exitSignal: exit.signal ?? undefined };
    return {
      result: textResult(`${output.trimEnd() || "(no output)"}\n\n${ending}`, details),
      outcome: { ok: exit.code === 0 && !timedOut, output: timedOut ? `${output}\n${ending}` : output, exit },
    };
  }

  #checkAllowed(action: Action): void {
    if (rulingOn(action, this.thread.access) !== "refuse") return;
    const reason = "This thread's access is read-only, so nothing was done.";
    throw new Failure("failed", reason, "Say what you would do instead.");
  }

  async #permit(asked: Permission, user: Onlooker): Promise<void> {
    const { action } = asked;
    if (rulingOn(action, this.thread.access) === "ask") {
      const leave = standingLeaveFor(action);
      const answer = await user.ask(asked);
      if (answer === "no") throw new Failure("failed", "The user did not allow this, so nothing was done.");
      const { mode, always } = this.thread.access;
      if (answer === "always" && leave) this.thread.access = { mode, always: [...always, leave] };
    }
    // Otherwise a cancel could leave a change that the thread does not show, or shows without what led to it.
    if (action.kind !== "read") await user.untilShown();
    // The user may have changed the mode while the question was open.
    this.#checkAllowed(action);
    user.signal.throwIfAborted();
  }
}

/** A model copies the joiners of an escaped prompt. Only a file that has such joiners already is meant to get them. */
const meantFor = (file: string | null, text: string) =>
  file && withoutEscapes(file) !== file ? text : withoutEscapes(text);

const noSuchFile = (name: string, remedy: string) => new Failure("not_found", `There is no file ${name}.`, remedy);

function foundResult({ lines, isCut, note }: Found, ifNone: string): Done {
  const notes = [lines.length === 0 && ifNone, isCut && "There is more, so narrow it with path or glob.", note];
  const said = notes.filter(Boolean).join(" ");
  return { result: textResult([lines.join("\n"), said && `[${said}]`].filter(Boolean).join("\n\n")) };
}
