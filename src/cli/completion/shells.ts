/**
 * The script for each shell. It knows no command or flag, and asks the executable at each Tab, so a saved copy never
 * goes out of date.
 * @module
 */
import type { Candidates } from "./candidates.ts";

/** What the scripts read: `:files`, `:folders`, or on each line a word, a tab and its description. */
export function linesOf(candidates: Candidates): string[] {
  return typeof candidates === "string" ? [`:${candidates}`] : candidates.map((each) => each.join("\t"));
}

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

export const SCRIPTS = new Map([["bash", BASH], ["zsh", ZSH], ["fish", FISH]]);
