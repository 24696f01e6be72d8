/** Reads a command line against a command's table of flags. */
import { Failure } from "./errors.ts";
import { tokensOf } from "./flag_tokens.ts";
import { didYouMean } from "./suggest.ts";

export interface Flag {
  help: string;
  /** What its value is called in the help. A flag without one is a switch. */
  value?: string;
  short?: string;
  aliases?: string[];
  choices?: readonly string[];
  /** It takes every word that follows. */
  greedy?: boolean;
}

export type FlagTable = Record<string, Flag>;

/** A flag as words that `Flags` reads back. A switch has no `value`. */
export function flagWords(name: string, value?: string): string[] {
  if (value === undefined) return [`--${name}`];
  return value.startsWith("-") ? [`--${name}=${value}`] : [`--${name}`, value];
}

export class Flags {
  readonly #given = new Map<string, string[]>();
  readonly positionals: string[] = [];

  constructor(args: string[], table: FlagTable, private readonly remedy: string) {
    for (const token of tokensOf(args, (word) => Boolean(flagSpelled(word, table)?.[1].value))) {
      if (token.kind === "positional") {
        this.positionals.push(token.value);
        continue;
      }
      const [name, flag] = flagSpelled(token.rawName, table) ?? refuseUnknown(token.rawName, table, remedy);
      if (flag.greedy && token.value !== undefined) {
        this.#given.set(name, [token.value, ...args.slice(token.index + (token.inlineValue ? 1 : 2))]);
        return;
      }
      this.#given.set(name, [...this.all(name), this.#checked(name, flag, token)]);
    }
  }

  has(name: string): boolean {
    return this.#given.has(name);
  }

  /** The last value given. */
  text(name: string): string | undefined {
    return this.all(name).at(-1);
  }

  all(name: string): string[] {
    return this.#given.get(name) ?? [];
  }

  /** An empty word, as an unset shell variable leaves, must not pass for one that was left out. */
  operand(index: number, name: string): string | undefined {
    const word = this.positionals[index];
    if (word?.trim() === "") throw new Failure("usage", `${name} is empty.`, this.remedy);
    return word;
  }

  positiveNumber(name: string): number | undefined {
    if (!this.has(name)) return undefined;
    const number = Number(this.text(name));
    if (number > 0 && Number.isFinite(number)) return number;
    throw new Failure("usage", `--${name} takes a number above zero.`, this.remedy);
  }

  /** The flags as a command line again, each under its own name. */
  entries(): [name: string, value: string][] {
    return [...this.#given].flatMap(([name, values]) => values.map((value): [string, string] => [name, value]));
  }

  #checked(name: string, flag: Flag, { value, inlineValue }: { value?: string; inlineValue?: boolean }): string {
    if (!flag.value) {
      if (value === undefined) return "";
      throw new Failure("usage", `--${name} takes no value.`, this.remedy);
    }
    if (!value?.trim() || (!inlineValue && value.startsWith("--"))) {
      throw new Failure("usage", `--${name} needs a value.`, `Write --${name} ${flag.value}.`);
    }
    if (!flag.choices) return value;
    const choice = flag.choices.find((each) => each === value.trim().toLowerCase());
    if (choice) return choice;
    throw new Failure("usage", `--${name} cannot be "${value}".`, `Use one of: ${flag.choices.join(", ")}.`);
  }
}

/** It does not quote what follows the flag, which may be a secret. */
function refuseUnknown(word: string, table: FlagTable, remedy: string): never {
  const spellings = Object.entries(table).flatMap(([name, { aliases = [] }]) => [name, ...aliases]);
  const hint = didYouMean(word, spellings.map((each) => `--${each}`));
  throw new Failure("usage", `There is no flag ${word}.`, hint ?? remedy);
}

/** The flag that `word` names, by its name, an alias or its letter. */
export function flagSpelled(word: string, table: FlagTable): [name: string, flag: Flag] | undefined {
  return Object.entries(table).find(([name, { short, aliases = [] }]) =>
    [name, ...aliases].some((each) => word === `--${each}`) || (short && word === `-${short}`)
  );
}
