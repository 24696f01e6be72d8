/**
 * Prints the script for a shell. That knows no command or flag, and asks the executable at each Tab, so a saved copy never
 * goes out of date.
 * @module
 */
import { Failure } from "../../common/errors.ts";
import type { Command, CommandTable } from "../command.ts";
import { type Candidates, candidatesFor } from "../completion/candidates.ts";

const BASH = `_claw_acp() {
  local word words=()
  # Bash splits --format=json into three words.
  for word in "\${COMP_WORDS[@]:0:COMP_CWORD+1}"; do [[ $word == = ]] || words+=("$word"); done
  [[ $word == = ]] && words+=("")
  COMPREPLY=()
  while IFS=$'\\t' read -r word _; do
    case $word in
      :files) compopt -o default 2>/dev/null ;;
      :folders) compopt -o dirnames 2>/dev/null ;;
      *) COMPREPLY+=("$word") ;;
    esac
  done < <("\${1/#\\~/$HOME}" completion --for "\${words[@]}" 2>/dev/null)
}
complete -F _claw_acp claw-acp`;

const ZSH = `#compdef claw-acp
_claw-acp() {
  local -a lines
  lines=(\${(f)"$(\${~words[1]} completion --for "\${(@)words[1,CURRENT-1]}" "$PREFIX" 2>/dev/null)"})
  compset -P 1 '--[^=]#='
  case $lines[1] in
    :files) _files ;;
    :folders) _files -/ ;;
    *) lines=(\${lines/$'\\t'/:}); _describe claw-acp lines ;;
  esac
}
if [[ $funcstack[1] == _claw-acp ]]; then _claw-acp "$@"; else compdef _claw-acp claw-acp; fi`;

const FISH = `function __claw_acp
    set -l words (commandline -opc)
    set -l current (commandline -ct)
    set -l flag (string match -r -- '^--[^=]+=' "$current")
    set -l value (string replace -r -- '^--[^=]+=' '' "$current")
    set -l program (string replace -r -- '^~' $HOME $words[1])
    set -l lines ($program completion --for $words "$current" 2>/dev/null)
    switch "$lines[1]"
        case :files
            set lines (__fish_complete_path "$value")
        case :folders
            set lines (__fish_complete_directories "$value")
    end
    string join -- \\n "$flag"$lines
end
complete -c claw-acp -f -a '(__claw_acp)'`;

const SCRIPTS = new Map([["bash", BASH], ["zsh", ZSH], ["fish", FISH]]);
const SHELLS = [...SCRIPTS.keys()];

export const completionOf = (commands: CommandTable): Command => ({
  usage: `completion ${SHELLS.join("|")}`,
  about: "Prints the script that lets a shell complete commands, flags and their values.",
  flags: {
    for: { value: "WORDS...", greedy: true, help: "List what may complete this command line. The scripts call it" },
  },
  examples: [
    `echo 'eval "$(claw-acp completion bash)"' >> ~/.bashrc`,
    `echo 'eval "$(claw-acp completion zsh)"' >> ~/.zshrc`,
    "claw-acp completion fish > ~/.config/fish/completions/claw-acp.fish",
  ],
  operands: 1,

  async plan(flags) {
    const lines = flags.has("for")
      ? linesOf(await candidatesFor(flags.all("for").slice(1), commands))
      : [scriptFor(flags.positionals[0])];
    if (lines.length > 0) console.log("%s", lines.join("\n"));
    return [];
  },
});

function scriptFor(shell = ""): string {
  const script = SCRIPTS.get(shell.toLowerCase());
  if (script) return script;
  const reason = shell ? "completion does not know that shell." : "completion needs a shell's name.";
  throw new Failure("usage", reason, `Use one of: ${SHELLS.join(", ")}.`);
}

/** What the scripts read: `:files`, `:folders`, or on each line a word, a tab and its description. */
function linesOf(candidates: Candidates): string[] {
  return typeof candidates === "string" ? [`:${candidates}`] : candidates.map((each) => each.join("\t"));
}
