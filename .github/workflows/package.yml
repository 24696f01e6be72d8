# Compiles each target on its own system and tries each way of installing it. It leaves the artifact "release".
name: Package

on: workflow_call

permissions:
  contents: read

env:
  REPOSITORY: ${{ github.server_url }}/${{ github.repository }}

defaults:
  run:
    shell: bash

jobs:
  targets:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      all: ${{ steps.list.outputs.all }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: denoland/setup-deno@667a34cdef165d8d2b2e98dde39547c9daac7282 # v2.0.4
        with: { deno-version: "2.9.6" }
      - id: list
        run: |
          deno eval 'import { TARGETS } from "./scripts/release/targets.ts"; console.log("all=%s", JSON.stringify(TARGETS))' \
            >> "$GITHUB_OUTPUT"

  build:
    name: ${{ matrix.target.triple }}
    needs: targets
    strategy:
      fail-fast: false
      matrix:
        target: ${{ fromJSON(needs.targets.outputs.all) }}
    runs-on: ${{ matrix.target.runner }}
    timeout-minutes: 20
    env:
      TRIPLE: ${{ matrix.target.triple }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: denoland/setup-deno@667a34cdef165d8d2b2e98dde39547c9daac7282 # v2.0.4
        with: { deno-version: "2.9.6" }
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with: { node-version: "24.16.0", package-manager-cache: false }
      - run: deno task package --target "$TRIPLE" --repository "$REPOSITORY" --require-compiled
      - run: cp dist/claw-acp-plugin-*.tgz "dist/plugin-of-$TRIPLE"
      - name: Install it in each way, and smoke-test each
        run: deno task try-release
      - name: Build the container image and start it
        if: runner.os == 'Linux'
        run: |
          docker build --file dist/Containerfile --tag claw-acp dist
          docker run --rm claw-acp ledger list
          test "$(docker run --rm --entrypoint id claw-acp -u)" != 0
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with:
          name: target-${{ matrix.target.triple }}
          path: |
            dist/claw-acp-${{ matrix.target.triple }}.*
            dist/claw-acp-${{ matrix.target.os }}-${{ matrix.target.cpu }}-*.tgz
            dist/plugin-of-*
          if-no-files-found: error
          retention-days: 1

  gather:
    needs: build
    runs-on: ubuntu-24.04
    timeout-minutes: 10
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: denoland/setup-deno@667a34cdef165d8d2b2e98dde39547c9daac7282 # v2.0.4
        with: { deno-version: "2.9.6" }
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { pattern: target-*, path: dist, merge-multiple: true }
      - run: sha256sum --check ./*.sha256
        working-directory: dist
      - run: |
          deno task package --target none --repository "$REPOSITORY"
          deno task registry-entry "$REPOSITORY"
          ruby -c dist/claw-acp.rb
      - name: Check that every executable expects the plugin that is to be published
        run: for each in dist/plugin-of-*; do cmp "$each" dist/claw-acp-plugin-*.tgz; rm "$each"; done
      - uses: actions/upload-artifact@043fb46d1a93c77aae656e7c1c64a875d1fc6a0a # v7.0.1
        with: { name: release, path: dist, if-no-files-found: error, retention-days: 7 }
