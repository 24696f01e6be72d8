#!/bin/bash
# The action's first step: installs one exact release, for the next step and for the rest of the job.
set -euo pipefail

own_version=$(sed -n 's/^  "version": "\(.*\)",.*/\1/p' "$GITHUB_ACTION_PATH/deno.json")
export CLAW_ACP_VERSION=${INPUT_VERSION:-$own_version}
export CLAW_ACP_REPOSITORY=${CLAW_ACP_REPOSITORY:-$GITHUB_SERVER_URL/$ACTION_REPOSITORY}
export CLAW_ACP_INSTALL_DIR=$RUNNER_TEMP/claw-acp/bin

PATH=$PATH:$CLAW_ACP_INSTALL_DIR sh "$GITHUB_ACTION_PATH/scripts/release/install.sh"
echo "$CLAW_ACP_INSTALL_DIR" >>"$GITHUB_PATH"
