/** What may come next on a command line, by the commands' own tables. */
import { commandIn, type CommandTable } from "../command.ts";
import { type Flag, flagSpelled, type FlagTable } from "../../common/flags.ts";
import { splitLeadingFlags, UNIVERSAL_FLAGS } from "../../settings/profile.ts";

/** Words to choose from, or the kind of path that the shell should offer. */
export type Candidates = [word: string, description?: string][] | "files" | "folders";

const PATH_KINDS: Record<string, Candidates> = { PATH: "files", FILE: "files", CMD: "files", DIR: "folders" };

/** `typed` has the words after the program's name, and last the one at the cursor, which may be empty. */
export async function candidatesFor(typed: string[], commands: CommandTable): Promise<Candidates> {
  const current = typed.at(-1) ?? "";
  const { leading, words } = splitLeadingFlags(typed.slice(0, -1));
  if (leading.at(-1) === "--profile") return [];
  if (words[0] === "help") return await candidatesFor([...words.slice(1), current], commands);

  const name = commandIn(words, commands);
  const isForBridge = (words[0] ?? current).startsWith("-");
  if (!name && !isForBridge) return beginningWith(current, commandsAfter(words, commands));

  const { command } = await commands[name ?? "acp"]!.load();
  const table = { ...command.flags, ...UNIVERSAL_FLAGS };
  const nameLength = name?.split(" ").length ?? 0;
  const { awaiting, operands, hasFlags } = positionAfter(words.slice(nameLength), table);
  if (awaiting) return beginningWith(current, valuesOf(awaiting));
  if (!hasFlags || !current.startsWith("-")) {
    const operand = operands < command.operands && command.usage.split(" ")[nameLength + operands];
    return operand ? beginningWith(current, valuesInUsage(operand)) : [];
  }
  const [, spelling, value] = current.match(/^([^=]+)=(.*)/s) ?? [];
  if (spelling) return beginningWith(value!, valuesOf(flagSpelled(spelling, table)?.[1]));
  return beginningWith(current, Object.entries(table).map(([name, { help }]) => [`--${name}`, help]));
}

function commandsAfter(words: string[], commands: CommandTable): Candidates {
  const prefix = words.map((word) => `${word} `).join("");
  const rests = Object.keys(commands).filter((name) => name.startsWith(prefix))
    .map((name) => name.slice(prefix.length).split(" "));
  return [...Map.groupBy(rests, ([word]) => word!)].map(([word, group]) => [
    word,
    commands[prefix + word]?.summary ?? group.map(([, verb]) => verb).join(", "),
  ]);
}

/** `awaiting` is the flag whose value comes next. */
function positionAfter(args: string[], table: FlagTable): { awaiting?: Flag; operands: number; hasFlags: boolean } {
  let awaiting: Flag | undefined;
  let operands = 0;
  let hasFlags = true;
  for (const word of args) {
    if (awaiting?.greedy) break;
    if (awaiting) awaiting = undefined;
    else if (!hasFlags || !/^-./.test(word)) operands++;
    else if (word === "--") hasFlags = false;
    else if (flagSpelled(word, table)?.[1].value) awaiting = flagSpelled(word, table)?.[1];
  }
  return { awaiting, operands, hasFlags };
}

function valuesOf(flag: Flag | undefined): Candidates {
  return flag?.choices?.map((choice) => [choice]) ?? PATH_KINDS[flag?.value ?? ""] ?? [];
}

/** A usage line names an operand as `[PATH]`, or lists its values as `zed|emacs`. */
function valuesInUsage(operand: string): Candidates {
  const name = operand.replace(/[[\]]/g, "");
  return /^[a-z-]+(\|[a-z-]+)+$/.test(name) ? name.split("|").map((choice) => [choice]) : PATH_KINDS[name] ?? [];
}

function beginningWith(start: string, candidates: Candidates): Candidates {
  return typeof candidates === "string" ? candidates : candidates.filter(([word]) => word.startsWith(start));
}
