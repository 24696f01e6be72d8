/** Which agents may run, and where: from flags, from what is installed, and by asking. */
import { Failure } from "../../common/errors.ts";
import type { Flags } from "../../common/flags.ts";
import { homeFolder, userPath } from "../../settings/files.ts";
import { ask, say, untilValid } from "../../settings/login/questions.ts";
import { BUILT_IN_IDS } from "../config/config.ts";
import { installedAgents } from "../config/programs.ts";
import { realFolder } from "../policy/allowlist.ts";
import type { Choices } from "./config_text.ts";

export async function choose(flags: Flags, mayAsk: boolean): Promise<Choices> {
  const [agents, folders] = [flags.all("agent").map(builtIn), flags.all("folder").map(existing)];
  if (folders.length === 0 && !mayAsk) {
    throw new Failure("usage", "There is no terminal in which to ask for the folders.", "Give --folder DIR.");
  }
  return {
    agents: [...new Set(agents.length > 0 ? agents : await chooseAgents(mayAsk))],
    folders: [...new Set(folders.length > 0 ? folders : await askFolders())],
  };
}

export function confirm(question: string): Promise<boolean> {
  return untilValid(() => {
    const answer = ask(`${question} [y/N]`);
    if (/^(y|yes|n|no|)$/i.test(answer)) return /^y/i.test(answer);
    throw new Failure("usage", 'Answer "y" or "n".');
  });
}

async function chooseAgents(mayAsk: boolean): Promise<string[]> {
  const found = installedAgents();
  if (found.length === 0) {
    const remedy = `Install one of ${BUILT_IN_IDS.join(", ")}, or name it with --agent.`;
    throw new Failure("usage", "Found no coding agent on the PATH.", remedy);
  }
  say(`Found ${found.join(", ")}.`);
  if (found.length === 1 || !mayAsk) return found;
  const first = await untilValid(() => {
    const id = ask(`The default agent (Enter takes ${found[0]})`).toLowerCase() || found[0]!;
    if (found.includes(id)) return id;
    throw new Failure("usage", `Name one of ${found.join(", ")}.`);
  });
  return [first, ...found];
}

async function askFolders(): Promise<string[]> {
  // A whole home folder is for the user to name, and never a default.
  const here = [realFolder(homeFolder()), "/"].includes(Deno.cwd()) ? "" : Deno.cwd();
  const first = () => existing(ask(`A folder in which agents may work${here && ` (Enter takes ${here})`}`) || here);
  const another = () => {
    const typed = ask("Another folder (Enter goes on)");
    return typed && existing(typed);
  };
  const folders = [await untilValid(first)];
  for (let folder; (folder = await untilValid(another));) folders.push(folder);
  return folders;
}

function existing(typed: string): string {
  if (!typed) throw new Failure("usage", "Name a folder, such as ~/src.");
  if (realFolder(userPath(typed))) return userPath(typed);
  throw new Failure("usage", `${userPath(typed)} is not a folder.`, "Name one that exists.");
}

function builtIn(typed: string): string {
  const id = BUILT_IN_IDS.find((each) => each === typed.toLowerCase());
  if (id) return id;
  throw new Failure("usage", "--agent names no built-in agent.", `Use one of ${BUILT_IN_IDS.join(", ")}.`);
}
