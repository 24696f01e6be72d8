/** The work of the project's tools, for one agent of a thread. It decides what is asked of the user, and knows nothing of ACP. */
import { Failure } from "../common/errors.ts";
import type { ToolName, ToolResult } from "../plugin/protocol.ts";
import type { Diff, ToolOutcome } from "../turn/events.ts";
import { type Access, type Action, rulingOn, standingLeaveFor } from "./access.ts";
import { editOf } from "./changes.ts";
import { type Arguments, argumentsOf, USUAL_TIMEOUT_SECONDS } from "./definitions.ts";
import { edited, type Rewrite, rewritten } from "./edits.ts";
import type { CommandWatcher, Folder, Located, RunCommand } from "./folder.ts";
import { foundText, pageOf } from "./pages.ts";
import { SeenFiles } from "./seen_files.ts";

export type Permission = { action: Action; file?: Located; diff?: Diff; offersAlways: boolean };

/** One call as its user sees it. */
export interface Onlooker extends CommandWatcher {
  ask(permission: Permission): Promise<"once" | "always" | "no">;
  /** Aborts when no one waits for the call any more. */
  signal: AbortSignal;
}

/** `outcome` is for the user, where it says more than the gateway's masked and shortened copy of `result`. */
export interface Done {
  result: ToolResult;
  outcome?: ToolOutcome;
}

export interface Machine {
  cwd: string;
  folder: Folder;
  run?: RunCommand;
}

/** Where the thread keeps its access. */
export interface AccessHolder {
  access: Access;
}

export const textResult = (text: string, details?: ToolResult["details"]): ToolResult => (
  { content: [{ type: "text", text }], details }
);

export class Project {
  readonly #seen = new SeenFiles();

  constructor(private readonly machine: Machine, private readonly thread: AccessHolder) {}

  async call(tool: Exclude<ToolName, "project_mcp">, args: unknown, user: Onlooker): Promise<Done> {
    const { folder } = this.machine;
    switch (tool) {
      case "project_read":
        return { result: await this.#read(argumentsOf(tool, args), user) };
      case "project_list": {
        const { path, glob } = argumentsOf(tool, args);
        const found = await folder.list({ path: (await this.#readable(path || ".", user)).path, glob });
        return { result: textResult(foundText(found, "No files.")) };
      }
      case "project_search": {
        const { path, ...query } = argumentsOf(tool, args);
        const found = await folder.search({ ...query, path: (await folder.locate(path || ".")).path });
        return { result: textResult(foundText(found, "No matches.")) };
      }
      case "project_edit": {
        const { path, ...edit } = argumentsOf(tool, args);
        return await this.#change(path, user, (before, { name }) => {
          if (before === null) throw noSuchFile(name, "Create it with project_write.");
          return edited(before, edit);
        });
      }
      case "project_write": {
        const { path, content } = argumentsOf(tool, args);
        return await this.#change(path, user, (before, file) => {
          this.#seen.checkMayReplace(file, before);
          return rewritten(before, content);
        });
      }
      case "project_run":
        return await this.#run(argumentsOf(tool, args), user);
    }
  }

  async #readable(path: string, user: Onlooker): Promise<Located> {
    const file = await this.machine.folder.locate(path);
    await this.#permit({ action: { kind: "read", isSensitive: file.isSensitive }, file }, user);
    return file;
  }

  async #read({ path, ...range }: Arguments<"project_read">, user: Onlooker): Promise<ToolResult> {
    const file = await this.#readable(path, user);
    const contents = await this.machine.folder.read(file.path);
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
    const { folder } = this.machine;
    const file = await folder.locate(given);
    const { path, name, isSensitive } = file;
    const action = { kind: "edit", isSensitive } as const;
    this.#checkAllowed(action);
    const before = await textIn(folder, file);
    let text: string, note: string | undefined;
    try {
      ({ text, note } = rewrite(before, file));
    } catch (error) {
      // Whether an edit fits tells what the file holds.
      await this.#permit({ action: { kind: "read", isSensitive }, file }, user);
      throw error;
    }
    if (text === before && !isSensitive) {
      return { result: textResult(`${name} holds that already. ${note ?? ""}`.trim()) };
    }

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
    const { cwd, run } = this.machine;
    await this.#permit({ action: { kind: "command", command } }, user);
    if (!run) throw new Failure("failed", "Commands cannot be run on the user's machine in this thread.");
    const { output, exit, timedOut } = await run({ command, cwd, timeoutMs: timeout * 1000 }, user, user.signal);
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
    throw new Failure(
      "failed",
      "This thread's access is read-only, so nothing was done.",
      "Say what you would do instead.",
    );
  }

  async #permit(asked: Omit<Permission, "offersAlways">, user: Onlooker): Promise<void> {
    const { action } = asked;
    if (rulingOn(action, this.thread.access) === "ask") {
      const leave = standingLeaveFor(action);
      const answer = await user.ask({ ...asked, offersAlways: leave !== undefined });
      if (answer === "no") throw new Failure("failed", "The user did not allow this, so nothing was done.");
      const { mode, always } = this.thread.access;
      if (answer === "always" && leave) this.thread.access = { mode, always: [...always, leave] };
    }
    // The user may have changed the mode while the question was open.
    this.#checkAllowed(action);
    user.signal.throwIfAborted();
  }
}

const noSuchFile = (name: string, remedy: string) => new Failure("not_found", `There is no file ${name}.`, remedy);

/** Null for no file. */
export async function textIn(folder: Folder, { path, name }: Pick<Located, "path" | "name">): Promise<string | null> {
  const contents = await folder.read(path);
  if (contents?.kind === "image") {
    throw new Failure("invalid", `${name} is a picture, and these tools change only text.`);
  }
  return contents?.text ?? null;
}
