/** The programs that the user starts from the screen: an editor for the prompt, and `!command`. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { join } from "node:path";
import { Failure, maskSecrets, messageOf } from "../../common/errors.ts";
import { removeIfPresent } from "../../common/private_file.ts";
import { readSettingsText } from "../../common/text_file.ts";
import { runCommand } from "../../project/shell.ts";
import { CMD_ARGV } from "../../project/command.ts";
import type { ToolCall, TurnEvent } from "../../turn/events.ts";

const IS_WINDOWS = Deno.build.os === "windows";
const LONGEST_COMMAND_MS = 60 * 60_000;

export interface Workplace {
  cwd: string;
  /** The client's own folder, where a draft is kept while it is edited. */
  folder: string;
  secrets: readonly string[];
}

export class Programs {
  #running: { stop: AbortController; ended: Promise<unknown> } | undefined;

  constructor(private readonly place: Workplace, private readonly environment: Record<string, string>) {}

  get isRunning(): boolean {
    return this.#running !== undefined;
  }

  /** Resolves once the command that is running has ended. */
  async stop(): Promise<void> {
    this.#running?.stop.abort();
    await this.#running?.ended.catch(() => {});
  }

  /** It has to have the terminal. */
  async edit(text: string): Promise<string> {
    const { environment: env, place: { cwd, folder } } = this;
    const editor = env.VISUAL || env.EDITOR || (IS_WINDOWS ? "notepad" : "vi");
    const path = join(folder, `prompt-${crypto.randomUUID()}.md`);
    // The variable is a line for the shell, such as `code --wait`.
    const [program, ...args] = IS_WINDOWS
      ? [...CMD_ARGV, `"${editor} "${path}""`]
      : ["/bin/sh", "-c", `${editor} "$0"`, path];
    Deno.writeTextFileSync(path, text, { mode: 0o600 });
    try {
      const options = { args, cwd, env, clearEnv: true, windowsRawArguments: true };
      const { success, code } = await new Deno.Command(program!, options).spawn().status;
      if (success) return readSettingsText(path).replaceAll("\r\n", "\n").trimEnd();
      throw new Failure("failed", `${editor} ended with status ${code}, so the prompt is as it was.`, "Check $EDITOR.");
    } finally {
      removeIfPresent(path);
    }
  }

  /** It shows as a tool call does. Gives what the agent is to be told of it, unless it is stopped. */
  async run(command: string, show: (event: TurnEvent) => void): Promise<acp.ContentBlock | undefined> {
    if (this.#running) throw new Failure("failed", "A command is still running.", "Wait for it, or press Esc.");
    const stop = new AbortController();
    const { signal } = stop;
    const { cwd, secrets } = this.place;
    const id = crypto.randomUUID();
    const call: ToolCall = { name: "shell", kind: "execute", title: `! ${command}`, input: { command } };
    const onProgress = (text: string) => show({ type: "tool_progress", id, offset: 0, text });
    show({ type: "tool_started", id, call });
    try {
      const request = { command, cwd, timeoutMs: LONGEST_COMMAND_MS };
      const ended = runCommand(request, this.environment, { signal, onProgress });
      this.#running = { stop, ended };
      const { output, exit } = await ended;
      show({ type: "tool_finished", id, outcome: { ok: exit.code === 0, output, exit } });
      const text = maskSecrets(
        `$ ${command}\n${output.trimEnd()}\n[Exit status: ${exit.code ?? exit.signal}]`,
        secrets,
      );
      return { type: "resource", resource: { uri: "terminal:/output", text } };
    } catch (error) {
      show({
        type: "tool_finished",
        id,
        outcome: { ok: false, output: signal.aborted ? "Stopped." : messageOf(error) },
      });
    } finally {
      this.#running = undefined;
    }
  }
}
