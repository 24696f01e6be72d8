# A tag publishes. Started by hand, this is a rehearsal: it builds and tests everything, and publishes nothing.
name: Release

on:
  push:
    tags: ["v*"]
  workflow_dispatch:

permissions:
  contents: read

jobs:
  version:
    runs-on: ubuntu-24.04
    timeout-minutes: 5
    outputs:
      number: ${{ steps.read.outputs.number }}
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - name: Check that the tag names the version in deno.json
        id: read
        run: |
          version=$(jq -r .version deno.json)
          if [ "$GITHUB_EVENT_NAME" = push ] && [ "$GITHUB_REF_NAME" != "v$version" ]; then
            echo "::error::The tag is $GITHUB_REF_NAME, but deno.json has version $version."
            exit 1
          fi
          echo "number=$version" >> "$GITHUB_OUTPUT"

  ci:
    needs: version
    uses: ./.github/workflows/ci.yml

  end-to-end:
    needs: ci
    runs-on: ubuntu-24.04
    timeout-minutes: 30
    steps:
      - uses: actions/checkout@3d3c42e5aac5ba805825da76410c181273ba90b1 # v7.0.1
        with: { persist-credentials: false }
      - uses: denoland/setup-deno@667a34cdef165d8d2b2e98dde39547c9daac7282 # v2.0.4
        with: { deno-version: "2.9.6" }
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with: { node-version: "24.16.0", package-manager-cache: false }
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { name: release, path: dist }
      # Not "deno task test", which would build again over the binary that is to be published.
      - name: Test the packed binary against real gateways
        run: |
          tar -xzf dist/claw-acp-x86_64-unknown-linux-gnu.tar.gz -C dist claw-acp
          deno test --allow-all --no-check tests/e2e tests/executable/{chaos,outage,setup}_test.ts

  publish:
    needs: [version, end-to-end]
    runs-on: ubuntu-24.04
    timeout-minutes: 20
    permissions:
      artifact-metadata: write
      attestations: write
      contents: write
      id-token: write
      packages: write
    env:
      IS_REAL: ${{ github.event_name == 'push' }}
      VERSION: ${{ needs.version.outputs.number }}
      GH_TOKEN: ${{ github.token }}
      GH_REPO: ${{ github.repository }}
    steps:
      - uses: actions/setup-node@820762786026740c76f36085b0efc47a31fe5020 # v7.0.0
        with: { node-version: "24.16.0", package-manager-cache: false }
      - uses: actions/download-artifact@3e5f45b2cfb9172054b4087a40e8e0b5a5461e7c # v8.0.1
        with: { name: release }
      - name: Build the container image
        run: |
          sudo apt-get update && sudo apt-get install --yes qemu-user-static
          buildah build --platform linux/amd64,linux/arm64 --manifest claw-acp --file Containerfile .
      # npm takes a version once, so a second attempt leaves out what the first one published.
      - name: List what npm lacks, the main package last, and rehearse it
        id: list
        run: |
          : > "$RUNNER_TEMP/unpublished"
          for package in ./claw-acp-*-"$VERSION".tgz "./claw-acp-$VERSION.tgz"; do
            name=$(tar -xzOf "$package" package/package.json | jq -r .name)
            published=$(npm view "$name@$VERSION" dist.shasum 2>/dev/null || true)
            if [ "$published" = "$(sha1sum "$package" | cut -d ' ' -f 1)" ]; then continue; fi
            npm publish --dry-run --access public "$package"
            echo "$package" >> "$RUNNER_TEMP/unpublished"
          done
      - if: env.IS_REAL == 'true'
        uses: actions/attest@1e69f48acb82d1966a394da916b4c1698aa569d6 # v4.2.2
        with: { subject-path: "*" }
      # npm refuses provenance for a package that names no repository. The plugin's bytes are the same wherever it is built.
      - name: Publish to npm
        id: npm
        if: env.IS_REAL == 'true'
        run: |
          mapfile -t packages < "$RUNNER_TEMP/unpublished"
          for package in "${packages[@]}"; do
            provenance=$(tar -xzOf "$package" package/package.json | jq 'has("repository")')
            npm publish --provenance="$provenance" --access public "$package"
          done
      - name: Push the container image
        if: env.IS_REAL == 'true'
        run: |
          buildah login --username "$GITHUB_ACTOR" --password-stdin ghcr.io <<<"$GH_TOKEN"
          for tag in "$VERSION" latest; do
            buildah manifest push --all claw-acp "docker://ghcr.io/${GITHUB_REPOSITORY,,}:$tag"
          done
      - name: Create the release, last since it cannot be repeated
        if: env.IS_REAL == 'true'
        run: gh release create "v$VERSION" ./* --verify-tag --generate-notes
