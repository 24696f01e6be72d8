/** Finds the plain files beneath a folder that git would not ignore. It follows no link. */
import { join } from "node:path";
import { Failure } from "../common/errors.ts";
import { LARGEST_SETTINGS_FILE_MIB, readSettingsText } from "../common/text_file.ts";
import { type Resolved, wayFrom } from "./boundary.ts";
import { noSuchPath } from "./folder.ts";
import { IgnoreRules } from "./ignore_rules.ts";
import { entryAt, plainFileAt } from "./reading.ts";

/** Of one file of rules. They become regular expressions, whose size is limited. */
const LARGEST_RULES_BYTES = LARGEST_SETTINGS_FILE_MIB * 2 ** 20;
const MOST_RULES = 10_000;
const LONGEST_RULE = 1_000;

interface Walk {
  /** From the folder, sorted. A walk of a file has the one empty way. */
  ways: string[];
  closedFolders: number;
}

/** A subfolder of which git ignores everything is walked without rules, since it was asked for by name. */
export function walk(folder: Resolved): Walk {
  if (!entryAt(folder.real)?.isDirectory) {
    if (!plainFileAt(folder)) throw noSuchPath(folder);
    return { ways: [""], closedFolders: 0 };
  }
  const way = wayFrom(folder.root, folder.real);
  if (/(^|\/)\.git(\/|$)/i.test(way)) {
    throw new Failure("invalid", `${folder.name} is git's own, and is not listed or searched.`, "Use a git command.");
  }
  const start = way && `${way}/`;
  const found = walkFrom(folder.root, start, true);
  return found.ways.length === 0 && start ? walkFrom(folder.root, start, false) : found;
}

/** It descends from the root, for the rules of the folders on the way to `start`. */
function walkFrom(root: string, start: string, honoursRules: boolean): Walk {
  const found: Walk = { ways: [], closedFolders: 0 };
  const visit = (folder: string, outerRules: IgnoreRules) => {
    const path = `${root}/${folder}`;
    const names = namesIn(path);
    if (!names) return void found.closedFolders++;
    const rules = honoursRules ? rulesIn(path, names, outerRules) : outerRules;
    const isAbove = folder.length < start.length;
    for (const name of names) {
      const way = folder + name;
      const isFolder = name.endsWith("/");
      if (isAbove && !(isFolder && start.startsWith(way))) continue;
      if (isGit(name) || rules.ignores(name)) continue;
      if (isFolder) visit(way, rules.entering(name));
      else found.ways.push(way.slice(start.length));
    }
  };
  visit("", IgnoreRules.NONE);
  return found;
}

const isGit = (name: string) => name.length <= 5 && /^\.git\/?$/i.test(name);

/** Of files and folders only. A folder's ends in `/`, which also sorts it as the paths beneath it sort. */
function namesIn(folder: string): string[] | undefined {
  const names = [];
  try {
    for (const { name, isFile, isDirectory } of Deno.readDirSync(folder)) {
      if (isFile) names.push(name);
      else if (isDirectory) names.push(`${name}/`);
    }
  } catch {
    return undefined;
  }
  return names.sort();
}

function rulesIn(path: string, names: string[], outer: IgnoreRules): IgnoreRules {
  let rules = outer;
  // A repository within another has only its own rules.
  if (names.includes(".git")) rules = rules.cleared();
  if (names.includes(".git/")) rules = rules.cleared().with(rulesAt(join(path, ".git/info/exclude")));
  return names.includes(".gitignore") ? rules.with(rulesAt(join(path, ".gitignore"))) : rules;
}

function rulesAt(path: string): string {
  const refusal = (fault: string) =>
    new Failure("invalid", `${path} ${fault}.`, 'Use a command, such as "git ls-files" or "git grep".');
  const { size, text } = rulesFileAt(path);
  if (size > LARGEST_RULES_BYTES) throw refusal(`is over the limit of ${LARGEST_SETTINGS_FILE_MIB} MiB`);
  const rules = text.split("\n").filter((line) => /^[^#\r]/.test(line));
  if (rules.length > MOST_RULES) throw refusal(`has ${rules.length} rules, and the limit is ${MOST_RULES}`);
  if (rules.some(({ length }) => length > LONGEST_RULE)) throw refusal(`has a rule of over ${LONGEST_RULE} characters`);
  return text;
}

/** Like git, this goes on without a file that it cannot read. */
function rulesFileAt(path: string): { size: number; text: string } {
  try {
    const { size, isFile } = Deno.statSync(path);
    if (!isFile || Deno.realPathSync(path) !== path) return { size: 0, text: "" };
    return { size, text: size > LARGEST_RULES_BYTES ? "" : readSettingsText(path) };
  } catch {
    return { size: 0, text: "" };
  }
}
