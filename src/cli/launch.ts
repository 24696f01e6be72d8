/** The main thread: picks the command, starts its sandboxed workers, and then gives up every permission. */
import { Failure } from "../common/errors.ts";
import { refuseIfLocked } from "../sandbox/lock.ts";
import { needsTie, tieDescendants } from "../sandbox/process_tree.ts";
import { revokeOwnPermissions } from "../sandbox/workers.ts";
import { VERSION } from "../common/version.ts";
import { commandIn, type Job, startJob } from "./command.ts";
import { COMMANDS } from "./commands/mod.ts";
import { reportFailure } from "./exit.ts";
import { Flags } from "../common/flags.ts";
import { buildForm } from "../settings/executable.ts";
import { chosenProfile, splitLeadingFlags, UNIVERSAL_FLAGS } from "../settings/profile.ts";

async function launch(args: string[]): Promise<number> {
  const { leading, words } = splitLeadingFlags(args);
  if (words[0] === "help") return await launch([...words.slice(1), "--help"]);
  const named = commandIn(words, COMMANDS);
  if (!named && words[0] && !words[0].startsWith("-")) return print((await import("./help.ts")).groupHelp(words));

  const { command } = await COMMANDS[named ?? "acp"]!.load();
  const table = { ...command.flags, ...UNIVERSAL_FLAGS };
  const remedy = `See "claw-acp ${named ? `${named} ` : ""}--help".`;
  const flags = new Flags([...leading, ...words.slice(named?.split(" ").length)], table, remedy);
  if (flags.has("help")) return print((await import("./help.ts")).helpOf(command, table, !named));
  if (flags.has("version")) return print(`claw-acp ${VERSION} (${buildForm()}, Deno ${Deno.version.deno})`);
  if (flags.positionals.length > command.operands) {
    throw new Failure(
      "usage",
      "There is a word too many among the arguments.",
      `Quote a value that has spaces. ${remedy}`,
    );
  }
  // The runtime has put U+FFFD in place of each byte that it could not decode.
  if (flags.positionals.some((word) => word.includes("\ufffd"))) {
    throw new Failure(
      "usage",
      "An argument is not UTF-8 text, or holds the replacement character U+FFFD.",
      "Set the terminal's encoding to UTF-8, or give the prompt on stdin.",
    );
  }
  chosenProfile(flags); // A wrong one is refused also where the command has no use for it.
  return await perform(await command.plan(flags));
}

async function perform(jobs: Job[]): Promise<number> {
  if (jobs.some(({ grants }) => grants.subprocesses || grants.net === true)) {
    refuseIfLocked("cannot start programs", "Leave out the flag that names one.");
  }
  if (needsTie(jobs, Deno.build.os)) tieDescendants();
  const workers = [];
  for (const job of jobs) {
    const worker = startJob(job);
    workers.push(worker);
    await worker.loaded;
  }
  const [first, ...others] = workers;
  for (const { result } of others) result.catch(reportFailure);
  if (!first) return 0;
  const { restart, grants } = jobs[0]!;
  if (restart) {
    if (!grants.subprocesses) Deno.permissions.revokeSync({ name: "run" });
    const left = await Promise.race([first.settled, first.result]);
    if (typeof left === "object") {
      first.end();
      return await perform(await restart(left));
    }
  }
  revokeOwnPermissions();
  return Number(await first.result);
}

function print(text: string): number {
  console.log(text);
  return 0;
}

Deno.exit(await launch(Deno.args).catch(reportFailure));
