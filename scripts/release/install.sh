#!/bin/sh
# Installs claw-acp from a release, after checking its checksum. Run it again to upgrade.
#
#   CLAW_ACP_VERSION      the version, such as 1.2.3 (default: the latest)
#   CLAW_ACP_INSTALL_DIR  where the executable goes (default: ~/.local/bin)
#   CLAW_ACP_SHA256       the archive's checksum, in place of the one that the release has
#   CLAW_ACP_REPOSITORY   the repository with the releases, or a mirror of it
#
# The shell reads the braces whole before it runs anything, so a download that is cut short does nothing.
{
set -eu

repository=${CLAW_ACP_REPOSITORY:-@REPOSITORY@}
version=$(printf %s "${CLAW_ACP_VERSION:-}" | tr -d '[:space:]')
version=${version:-latest}
folder=${CLAW_ACP_INSTALL_DIR:-${HOME:?Set HOME or CLAW_ACP_INSTALL_DIR.}/.local/bin}
case $folder in
  /* | ?:*) ;;
  \~ | \~/*) folder=$HOME${folder#?} ;; # Quotes, a Dockerfile and a workflow leave it unexpanded.
  *) folder=$PWD/$folder ;;
esac

fail() { printf 'claw-acp: %s\n' "$*" >&2; exit 1; }
has() { command -v "$1" >/dev/null; }

case $(uname -m) in
  x86_64 | amd64) cpu=x86_64 ;;
  aarch64 | arm64) cpu=aarch64 ;;
  *) fail "There is no build for a $(uname -m) processor, only for x86_64 and arm64." ;;
esac
name=claw-acp
case $(uname -s) in
  Linux)
    getconf GNU_LIBC_VERSION >/dev/null 2>&1 || fail "It needs glibc, which this system lacks. Use its container image."
    archive=claw-acp-$cpu-unknown-linux-gnu.tar.gz ;;
  Darwin)
    # A shell under Rosetta takes the processor for Intel's.
    if [ "$(sysctl -n hw.optional.arm64 2>/dev/null)" = 1 ]; then cpu=aarch64; fi
    archive=claw-acp-$cpu-apple-darwin.tar.gz ;;
  MINGW* | MSYS* | CYGWIN*) archive=claw-acp-$cpu-pc-windows-msvc.zip name=claw-acp.exe ;;
  *) fail "There is no build for $(uname -s), only for Linux, macOS and Windows." ;;
esac

case ${version#[vV]} in
  latest) release=latest/download ;;
  '' | [!0-9]* | *[!0-9A-Za-z.-]*) fail 'CLAW_ACP_VERSION is no version. Write it as 1.2.3, or "latest".' ;;
  *) release=download/v${version#[vV]} ;;
esac
url=${repository%/}/releases/$release/$archive

download() {
  if has curl; then curl --fail --silent --show-error --location --retry 2 --output "$2" --url "$1"
  elif has wget; then wget --quiet --output-document "$2" -- "$1"
  else fail "It takes curl or wget to download. Install either."
  fi || fail "Cannot download $1. Check the version and your connection."
}

# Beside its final place, so that one rename installs it, also over a copy that is running.
mkdir -p -- "$folder" 2>/dev/null || true
staging=$(mktemp -d "$folder/.claw-acp.XXXXXX" 2>/dev/null) ||
  fail "Cannot write to $folder. Give a folder of your own in CLAW_ACP_INSTALL_DIR."
trap 'rm -rf -- "$staging"' EXIT
trap 'exit 1' HUP INT TERM

download "$url" "$staging/archive"
if [ -n "${CLAW_ACP_SHA256:-}" ]; then echo "$CLAW_ACP_SHA256" >"$staging/sum"; else download "$url.sha256" "$staging/sum"; fi
# A release's page on GitHub shows it after "sha256:".
expected=$(tr -d '\r' <"$staging/sum" | awk 'NF { sum = tolower($1); sub(/^sha256:/, "", sum); print sum; exit }')
actual=$(if has sha256sum; then sha256sum; else shasum -a 256; fi <"$staging/archive" | cut -d ' ' -f 1)
[ -n "$actual" ] || fail "It takes sha256sum or shasum to check the download. Install either."
[ "$actual" = "$expected" ] || fail "$archive does not match its checksum, so nothing was installed. Try again."

(
  cd -- "$staging"
  case $archive in *.zip) unzip -q archive "$name" ;; *) tar -xzof archive "$name" ;; esac
)
installed=$("$staging/$name" --version) || fail "The executable does not start here, so nothing was installed."
[ ! -d "$folder/$name" ] || fail "$folder/$name is a folder. Move it away, and try again."
mv -f -- "$staging/$name" "$folder/$name"

printf 'Installed %s as %s.\n' "$installed" "${folder%/}/$name"
case :$PATH: in
  *:"${folder%/}":* | *:"${folder%/}"/:*) ;;
  *) printf 'Add %s to your PATH to start it by name.\n' "$folder" ;;
esac
} </dev/null
