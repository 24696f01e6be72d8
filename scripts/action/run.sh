#!/bin/bash
# The action's second step: runs the prompt on the checkout, and gives the answer and the changes as outputs.
set -euo pipefail

# A later step takes an output as a variable, of which Linux allows 128 KB.
LONGEST_OUTPUT_BYTES=100000

fail() { echo "::error::$1"; exit 2; }
random() { od -An -N16 -tx1 /dev/urandom | tr -d ' \n'; }
trimmed() { sed 's/^[[:space:]]*//; s/[[:space:]]*$//; /^$/d' <<<"$1"; }

[[ $(trimmed "$OPENCLAW_GATEWAY_URL") ]] ||
  fail "gateway-url is empty. A pull request from a fork gets neither variables nor secrets."
cd -- "$INPUT_WORKING_DIRECTORY" 2>/dev/null || fail "working-directory is no folder. Check out the project first."

flags=(--local)
case $(trimmed "$INPUT_ACCESS" | tr '[:upper:]' '[:lower:]') in
  read-only) flags+=(--read-only) ;;
  edits) flags+=(--approve=edits) ;;
  all) flags+=(--approve=all) ;;
  *) fail "access must be read-only, edits or all." ;;
esac
add() { while IFS= read -r value; do [[ -z $value ]] || flags+=("--$1=$value"); done <<<"$(trimmed "$2")"; }
add agent "$INPUT_AGENT"
add model "$INPUT_MODEL"
add file "$INPUT_FILES"
add timeout "$INPUT_TIMEOUT"
add max-cost "$INPUT_MAX_COST"
add output-schema "$INPUT_OUTPUT_SCHEMA"
[[ $(trimmed "$INPUT_OUTPUT_SCHEMA") ]] || flags+=(--format=final)

results=$(mktemp -d "$RUNNER_TEMP/claw-acp/run.XXXXXX")

# The checkout as git would commit it. An index of its own leaves what the job has staged as it is.
snapshot() (
  cp "$(git rev-parse --git-path index)" "$results/index" 2>/dev/null || true
  export GIT_INDEX_FILE=$results/index
  git add --all && git write-tree
)
before=
if [[ ${flags[1]} != --read-only ]] && git rev-parse --git-dir >/dev/null 2>&1; then before=$(snapshot); fi

# The runner obeys a line such as "::add-mask::" in the log, and the model's words go there.
pause=$(random)
echo "::stop-commands::$pause"
status=0
"$RUNNER_TEMP/claw-acp/bin/claw-acp" run "${flags[@]}" <<<"$INPUT_PROMPT" 2>&1 >"$results/answer" || status=$?
cat "$results/answer"
printf '\n::%s::\n' "$pause"

{
  echo "answer-file=$results/answer"
  if (($(wc -c <"$results/answer") <= LONGEST_OUTPUT_BYTES)); then
    end=$(random)
    printf 'answer<<%s\n%s\n%s\n' "$end" "$(<"$results/answer")" "$end"
  fi
  if [[ $before ]]; then
    git diff-tree --patch --binary "$before" "$(snapshot)" >"$results/changes.patch"
    [[ ! -s $results/changes.patch ]] || echo "diff-file=$results/changes.patch"
  fi
} >>"$GITHUB_OUTPUT"
exit "$status"
