name: claw-acp
description: Runs a prompt on the checkout with your OpenClaw assistant, wherever its gateway is
branding: { icon: terminal, color: red }

inputs:
  prompt:
    description: What to do. Give text that others wrote in files, since a prompt may begin with a slash command
    required: true
  gateway-url:
    description: The gateway's address
    required: true
  identity:
    description: The secret that "claw-acp identity export" printed
  token:
    description: The gateway's shared token, where no identity is used
  access:
    description: What the agent may do in the checkout. One of read-only, edits, and all, which includes commands
    default: read-only
  agent:
    description: The gateway's agent to ask
  model:
    description: The model to use
  files:
    description: Files to attach, one a line
  output-schema:
    description: A file with the JSON Schema that the answer has to fit
  timeout:
    description: Seconds after which the run is aborted
    default: "1800"
  max-cost:
    description: US dollars after which the run is aborted
  working-directory:
    description: The folder that the agent works in, and that the files are named from
    default: .
  version:
    description: The release to install. The default is the one that this action belongs to
  sha256:
    description: The checksum of that release's archive for this runner, in place of the published one

outputs:
  answer:
    description: The final message, or with output-schema its JSON. Empty if it has over 100 KB
    value: ${{ steps.run.outputs.answer }}
  answer-file:
    description: A file with all of the answer
    value: ${{ steps.run.outputs.answer-file }}
  diff-file:
    description: A patch with all that the run changed in the checkout. Empty if it changed nothing
    value: ${{ steps.run.outputs.diff-file }}

# Inputs reach the scripts as variables alone: an expression within "run" would become part of the code.
runs:
  using: composite
  steps:
    - name: Install claw-acp
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/install.sh"
      env:
        ACTION_REPOSITORY: ${{ github.action_repository || github.repository }}
        INPUT_VERSION: ${{ inputs.version }}
        CLAW_ACP_SHA256: ${{ inputs.sha256 }}
    - name: Run the prompt
      id: run
      shell: bash
      run: bash "$GITHUB_ACTION_PATH/scripts/action/run.sh"
      env:
        OPENCLAW_GATEWAY_URL: ${{ inputs.gateway-url }}
        OPENCLAW_GATEWAY_TOKEN: ${{ inputs.token }}
        CLAW_ACP_IDENTITY: ${{ inputs.identity }}
        INPUT_PROMPT: ${{ inputs.prompt }}
        INPUT_ACCESS: ${{ inputs.access }}
        INPUT_AGENT: ${{ inputs.agent }}
        INPUT_MODEL: ${{ inputs.model }}
        INPUT_FILES: ${{ inputs.files }}
        INPUT_OUTPUT_SCHEMA: ${{ inputs.output-schema }}
        INPUT_TIMEOUT: ${{ inputs.timeout }}
        INPUT_MAX_COST: ${{ inputs.max-cost }}
        INPUT_WORKING_DIRECTORY: ${{ inputs.working-directory }}
