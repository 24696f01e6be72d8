# Compiles, packs and smoke-tests each target on its own system. CI and the release both call it.
name: Package

on: workflow_call

permissions:
  contents: read

jobs:
  package:
    name: ${{ matrix.target }}
    strategy:
      fail-fast: false
      matrix:
        include:
          - { target: x86_64-unknown-linux-gnu, runner: ubuntu-24.04 }
          - { target: aarch64-unknown-linux-gnu, runner: ubuntu-24.04-arm }
          - { target: x86_64-apple-darwin, runner: macos-15-intel }
          - { target: aarch64-apple-darwin, runner: macos-15 }
          - { target: x86_64-pc-windows-msvc, runner: windows-2025 }
    runs-on: ${{ matrix.runner }}
    timeout-minutes: 15
    steps:
      - uses: actions/checkout@v4
        with:
          persist-credentials: false
      - uses: denoland/setup-deno@v2
        with:
          deno-version: "2.9.6"
      - run: deno task package --target ${{ matrix.target }} --require-compiled
      - name: Unpack the archive and try it
        if: runner.os != 'Windows'
        run: |
          tar -xzf dist/claw-acp-*.tar.gz -C "$RUNNER_TEMP"
          deno task smoke "$RUNNER_TEMP/claw-acp"
      - name: Unpack the zip and try it
        if: runner.os == 'Windows'
        shell: pwsh
        run: |
          Expand-Archive (Get-Item dist/claw-acp-*.zip) $env:RUNNER_TEMP
          deno task smoke "$env:RUNNER_TEMP/claw-acp.exe"
      - uses: actions/upload-artifact@v4
        with:
          name: ${{ matrix.target }}
          path: dist/claw-acp-*
          if-no-files-found: error
          retention-days: 7
