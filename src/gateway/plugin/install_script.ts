/** The steps of install.ts as a POSIX shell script, for a host that has only the `openclaw` command. */
import { VERSION } from "../../common/version.ts";
import { type PluginBundle, pluginFiles } from "../../plugin/manifest.ts";
import { PLUGIN_ID, STATUS } from "../../plugin/protocol.ts";
import { releasesWith } from "../dialect.ts";
import { RELOAD_MS, RESTART_MS, RESTARTING, SEE_WHY } from "./install.ts";
import { DENIED, ENTRY, NO_OTHERS, ONLY_OURS, othersWouldStart, TURNED_ON } from "./install_settings.ts";

/** Where installers and version managers put programs. Only a login shell has most of them on its PATH. */
const PROGRAM_FOLDERS = [
  '"$HOME"/.openclaw/bin',
  '"$HOME"/.local/bin',
  '"$HOME"/.npm-global/bin',
  '"$HOME"/.local/share/pnpm',
  '"$HOME"/Library/pnpm',
  '"$HOME"/.bun/bin',
  '"$HOME"/.volta/bin',
  '"$HOME"/.nix-profile/bin',
  '"$HOME"/.nvm/versions/node/*/bin',
  '"$HOME"/.local/share/fnm/aliases/default/bin',
  '"$HOME"/.local/share/mise/shims',
  '"$HOME"/.asdf/shims',
  "/opt/homebrew/bin",
  "/home/linuxbrew/.linuxbrew/bin",
  "/usr/local/bin",
];

const quoted = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;
/** An object's members, to stand among others. */
const members = (value: object) => quoted(JSON.stringify(value).slice(1, -1));

/** The shell reads the braces whole before it runs anything, so a script that is cut short does nothing. */
export function installScript(bundle: PluginBundle, profile?: string): string {
  const end = `END_${bundle.build}`;
  const files = Object.entries(pluginFiles(bundle));
  const releases = releasesWith("runsPlugin");
  return String.raw`#!/bin/sh
# Installs or upgrades the plugin of claw-acp ${VERSION}. Run it on the gateway's host, as the gateway's user.
{
set -eu
umask 022

say() { printf '%s\n' "$*" >&2; }
fail() { say "claw-acp: $*"; exit 1; }
claw() { NO_COLOR=1 openclaw ${profile ? `--profile ${quoted(profile)} ` : ""}"$@"; }

if ! command -v openclaw >/dev/null; then
  found=
  for bin in ${PROGRAM_FOLDERS.join(" \\\n    ")}; do
    if [ -z "$found" ] && [ -x "$bin/openclaw" ]; then found=$bin; fi
    PATH=$PATH:$bin
  done
  [ -n "$found" ] || fail 'Found no openclaw command. Name its folder: ssh HOST "PATH=FOLDER:\$PATH sh".'
  PATH=$found:$PATH # The Node beside it is the one that it was installed for.
fi

version=$(claw --version) || fail 'openclaw does not start. If it lacks Node: ssh HOST "PATH=FOLDER:\$PATH sh".'
rank() {
  printf '%s\n' "$1" | awk 'match($0, /20[0-9][0-9]\.[0-9]+\.[0-9]+/) {
    split(substr($0, RSTART, RLENGTH), part, "."); printf "%d%02d%04d", part[1], part[2], part[3]; exit
  }'
}
has=$(rank "$version")
if [ -n "$has" ] && [ "$has" -lt "$(rank ${quoted(releases)})" ]; then
  fail "$version is too old for the plugin. Update it to ${releases}."
fi

config=$(claw config file | tail -n 1)
[ -f "$config" ] || fail "There is no $config. Run this as the gateway's user, and give plugin script its --profile."
folder=${"$"}{OPENCLAW_STATE_DIR:-$(dirname "$config")}/extensions/${PLUGIN_ID}

# A setting is printed as JSON with an indent of two, and one that is unset as an error.
setting() { if text=$(claw config get "$1" --json 2>/dev/null); then printf '%s\n' "$text"; fi; }
plugins=$(setting plugins)
within() { printf '%s\n' "$plugins" | sed -n "/^  \"$1\": [[{]\$/,/^  []}]/p" | sed '1d;$d'; }
names_ours() { within "$1" | grep -q '"${PLUGIN_ID}"'; }

if names_ours deny; then fail ${quoted(DENIED.message)}; fi
change=${members({ entries: { [PLUGIN_ID]: ENTRY } })}
note=
if printf '%s\n' "$plugins" | grep -q '^  "enabled": false'; then
  others=$(
    {
      within allow | awk -F '"' '{ print $2 }'
      within slots | awk -F '"' '{ print $4 }'
      within entries | awk -F '"' '/^    "/ { id = $2 } /^      "enabled": true/ { print id }'
      setting channels | awk -F '"' '/^  "/ { id = $2; on[id] = 1 } /^    "enabled": false/ { delete on[id] }
        END { for (id in on) print id }'
    } | grep -Evx '${NO_OTHERS.join("|")}' | sort -u | paste -s -d , - | sed 's/,/, /g'
  )
  [ -z "$others" ] || fail ${othersWouldStart("\0").message.split("\0").map(quoted).join('"$others"')}
  change=$change,${members(ONLY_OURS)}
  note=${quoted(TURNED_ON)}
elif [ -n "$(within allow)" ] && ! names_ours allow; then
  change="$change,\"allow\":[$(within allow),\"${PLUGIN_ID}\"]"
fi

mkdir -p "$folder"
put() { cat >"$folder/draft" && mv -f "$folder/draft" "$folder/$1"; }
${files.map(([name, text]) => `put ${name} <<'${end}'\n${text}${end}`).join("\n")}
for path in "$folder"/*; do
  case $(basename "$path") in ${files.map(([name]) => name).join(" | ")}) ;; *) rm -rf "$path" ;; esac
done

# A gateway that installs the files itself drops its copy from npm, and can later replace them from afar.
call() { said=$(claw gateway call "$1" --params "$2" --timeout 90000 2>&1); }
offer=$(dirname "$(dirname "$folder")")/${PLUGIN_ID}-offer-$$
trap 'rm -rf "$offer"' EXIT
cp -R "$folder" "$offer"
request=$(printf '{"source":"local","mode":"update","path":"%s"}' "$(printf '%s\n' "$offer" | sed 's/["\\]/\\&/g')")
for _ in 1 2 3 4; do
  call plugins.install "$request" && break
  case $said in *"already running"*) sleep 5 ;; *) break ;; esac
done

said=$(printf '{"plugins":{%s}}' "$change" | claw config patch --stdin 2>&1) || fail "$said"
[ -z "$note" ] || say "$note"

works() {
  claw gateway call ${STATUS} --json 2>/dev/null | tr -d ' \n' | grep '"build":"${bundle.build}"' | grep -q '"prompt":true'
}
patience=${RELOAD_MS / 1000}
until call plugins.reload '{"plugins":[{"pluginId":"${PLUGIN_ID}"}]}'; do
  case $said in
    *"unknown method"*)
      say ${quoted(RESTARTING)}
      patience=${RESTART_MS / 1000}
      call gateway.restart.request '{"reason":"${PLUGIN_ID} plugin"}' || fail "$said"
      break ;;
  esac
  # The gateway is busy while it takes in the changed configuration.
  works && break
  tries=x${"$"}{tries:-}
  [ "$tries" != xxxx ] || fail "The plugin is in $folder, and loads when the gateway next starts. For now: $said"
  sleep 5
done
deadline=$(($(date +%s) + patience))
until works; do
  [ "$(date +%s)" -lt "$deadline" ] || fail "The plugin is in $folder, but the gateway does not run it." ${
    quoted(SEE_WHY)
  }
  sleep 2
done
echo "The gateway runs the plugin of claw-acp ${VERSION}, from $folder."
} </dev/null
`;
}
