name: CI

on:
  push:
    branches: [main]
  pull_request:

permissions:
  contents: read

concurrency:
  group: ${{ github.workflow }}-${{ github.ref }}
  cancel-in-progress: true

jobs:
  test:
    runs-on: ubuntu-latest
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@v4
      - uses: actions/setup-node@v4
        with:
          node-version: "24.16.0"
      - name: Cache the gateways
        uses: actions/cache@v4
        with:
          path: ~/.cache/claw-acp-dev
          key: claw-acp-dev-${{ runner.os }}-${{ runner.arch }}-${{ hashFiles('harness/install/**') }}
      - run: .ci/run

  package:
    uses: ./.github/workflows/package.yml
