/** Words the arguments that an editor's entry had. They were written by hand, so any of them may be a secret. */
import { EDITOR_FLAGS } from "../bridge_flags.ts";
import { SECRET_FLAGS } from "../connection.ts";
import { flagSpelled } from "../../common/flags.ts";

const HIDDEN = "[hidden]";

/** Only the value of a flag that is known to take no secret is shown. */
export function wordedFlags(args: string[]): string {
  const rest = args[0] === "acp" ? args.slice(1) : [...args];
  const words: string[] = [];
  for (let word; (word = rest.shift()) !== undefined;) {
    const [, spelling = "", inline] = word.match(/^(--[a-z][a-z-]*|-[a-z])(?:=(.*))?$/s) ?? [];
    const [name, flag] = flagSpelled(spelling, EDITOR_FLAGS) ?? [];
    const takesNext = flag
      ? flag.value !== undefined
      : spelling !== "" && !flagSpelled(rest[0]?.split("=")[0] ?? "", EDITOR_FLAGS);
    const value = inline ?? (takesNext ? rest.shift() : undefined);
    words.push(spelling || HIDDEN);
    if (value === undefined) continue;
    if (!name || SECRET_FLAGS.includes(name)) words.push(HIDDEN);
    else words.push(flag?.value === "URL" ? withoutSecrets(value) : quoted(value));
  }
  return words.join(" ");
}

function withoutSecrets(address: string): string {
  const url = URL.parse(address);
  if (!url?.host) return HIDDEN;
  const user = url.username || url.password ? `${HIDDEN}@` : "";
  const end = url.search || url.hash ? `?${HIDDEN}` : "";
  return `${url.protocol}//${user}${url.host}${url.pathname.replace(/^\/$/, "")}${end}`;
}

const quoted = (value: string) => /^[^\s"'\\]+$/.test(value) ? value : JSON.stringify(value);
