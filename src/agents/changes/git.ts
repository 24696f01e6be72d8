/** Runs git in a folder, without the hooks and monitors that a repository may name. */
import { Buffer } from "node:buffer";
import { devNull } from "node:os";
import { Failure } from "../../common/errors.ts";
import { type Program, Subprocess } from "../../common/subprocess.ts";

const DEADLINE_MS = 20_000;

/** Paths are bytes, which this encoding carries to git and back unchanged. */
export const RAW = "latin1";

export const asUtf8 = (raw: string): string => Buffer.from(raw, RAW).toString();
export const fieldsOf = (output: string): string[] => output.split("\0").slice(0, -1);
export const listOf = (fields: Iterable<string>): string => [...fields].map((field) => `${field}\0`).join("");

export interface GitOptions {
  env?: Record<string, string>;
  input?: string;
  /** More output than this is not read. */
  mostBytes?: number;
  deadlineMs?: number;
  signal?: AbortSignal;
}

export class Git {
  /** Each of `settings` is `name=value`, and outranks the repository's own. */
  constructor(
    readonly folder: string,
    private readonly environment: Record<string, string>,
    private readonly settings: string[] = [],
  ) {}

  /** Gives its output as `RAW` text. */
  async run(args: string[], options: GitOptions = {}): Promise<string> {
    const { env, input = "", mostBytes = Infinity, deadlineMs = DEADLINE_MS, signal: stop } = options;
    stop?.throwIfAborted();
    const git = new Subprocess(this.#program(args, env));
    const end = () => git.stop();
    const deadline = setTimeout(end, deadlineMs);
    stop?.addEventListener("abort", end);
    try {
      // Its exit status tells of a git that did not read its input.
      const writing = new Blob([Buffer.from(input, RAW)]).stream().pipeTo(git.stdin).catch(() => {});
      let output = "";
      for await (const chunk of git.stdout) {
        output += Buffer.from(chunk).toString(RAW);
        if (output.length > mostBytes) return output;
      }
      const [{ success, signal }] = await Promise.all([git.exited, writing]);
      if (success) return output;
      await git.stop();
      throw new Failure("failed", signal ? `git took more than ${deadlineMs / 1000} s.` : reasonOf(git.stderrTail));
    } finally {
      clearTimeout(deadline);
      stop?.removeEventListener("abort", end);
      await git.stop();
    }
  }

  /** What `git rev-parse` prints, or nothing if it fails. It reads little, so it can be asked within a transaction. */
  revParse(...args: string[]): string | undefined {
    const { argv: [command = "", ...all], cwd, env } = this.#program(["rev-parse", ...args]);
    try {
      const { success, stdout } = new Deno.Command(command, { args: all, cwd, env, clearEnv: true }).outputSync();
      return success ? new TextDecoder().decode(stdout).replace(/\n$/, "") : undefined;
    } catch (cause) {
      throw new Failure("failed", `git cannot be run in ${cwd}.`, "Install it, and check that folder.", { cause });
    }
  }

  #program(args: string[], env?: Record<string, string>): Program {
    const settings = ["core.fsmonitor=false", `core.hooksPath=${devNull}`, ...this.settings];
    return {
      argv: ["git", ...settings.flatMap((setting) => ["-c", setting]), ...args],
      cwd: this.folder,
      env: { ...this.environment, LC_ALL: "C", GIT_OPTIONAL_LOCKS: "0", ...env },
    };
  }
}

function reasonOf(stderr: string): string {
  if (stderr.includes("not a git repository")) return "the folder is not in a git repository.";
  return `git says: ${stderr.split("\n").find((line) => /^(fatal|error):/.test(line)) ?? stderr}`;
}
