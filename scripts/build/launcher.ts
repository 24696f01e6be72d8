/** The POSIX shell script at the head of the offline form. */
import { dirname } from "node:path/posix";

export interface PackedFile {
  /** Where the file is unpacked, relative to the launcher's cache folder. */
  path: string;
  size: number;
}

export interface LauncherOptions {
  /** Names the contents, so that a new build never runs an older one's files. */
  buildId: string;
  runtime: PackedFile;
  chunks: readonly PackedFile[];
  entry: PackedFile;
  flags: readonly string[];
}

/** Returns the script that must be followed by the bytes of the runtime, the chunks and the entry, in that order. */
export function launcherScript(options: LauncherOptions): string {
  // The script holds its own length, so render it until that settles.
  let script = "";
  for (let length = -1; length !== byteLength(script);) {
    length = byteLength(script);
    script = render(options, length);
  }
  return script;
}

const byteLength = (text: string) => new TextEncoder().encode(text).length;

const shellQuote = (word: string) => `'${word.replaceAll("'", `'\\''`)}'`;

/**
 * Removes the builds and runtimes that have not been started for a day. A running build loads its chunks late, so one
 * that any command line names stays. The rename takes a folder away whole, and its next start unpacks it again.
 */
function removeUnused(ownFolders: readonly string[]): string {
  return `
      cd "$claw_acp_cache" || exit
      running=$(cat /proc/[0-9]*/cmdline | tr '\\000' ' ')
      [ -n "$running" ] || running=$(ps -A -ww -o args=) || exit
      for folder in ${"[0-9a-f]".repeat(16)} deno-*; do
        case $folder in ${ownFolders.join(" | ")}) continue ;; esac
        case $running in *"/$folder/"*) continue ;; esac
        recent=$(find "$folder" -mmin -1440) && [ -z "$recent" ] && mv "$folder" "removed-$$-$folder"
      done
      rm -rf removed-*
    `;
}

function render({ buildId, runtime, chunks, entry, flags }: LauncherOptions, scriptLength: number): string {
  let offset = scriptLength;
  const unpackLines = [runtime, ...chunks, entry].map(({ path, size }) => {
    const line = `unpack ${path} ${offset + 1} ${size}`;
    offset += size;
    return line;
  });

  const folders = [runtime, entry].map(({ path }) => dirname(path));

  // Starting a worker takes reading its code, which a locked build's flags do not cover. Deno splits paths at commas.
  const ownCode = flags.includes("--allow-read") ? { setUp: "", flag: "" } : {
    setUp:
      `case $claw_acp_cache in *,*) echo "claw-acp: set XDG_CACHE_HOME to a path without a comma." >&2; exit 1 ;; esac\n`,
    flag: ` "--allow-read=$claw_acp_cache/${buildId}"`,
  };

  // The variables have long names because assigning to one that the caller exported would change it for the program.
  return `#!/bin/sh
# claw-acp, offline form, build ${buildId}
# Deno and the program follow this script. The first start unpacks them into the user's cache folder.
case $0 in
  /*) CLAW_ACP_OFFLINE_EXECUTABLE=$0 ;;
  *) CLAW_ACP_OFFLINE_EXECUTABLE=\${PWD%/}/\${0#./} ;;
esac

case $XDG_CACHE_HOME in
  /*) claw_acp_cache=$XDG_CACHE_HOME/claw-acp ;;
  *)
    claw_acp_cache=\${HOME:-$(
      user=$(PATH=/usr/bin:/bin:$PATH id -un 2>/dev/null)
      case $user in *[!A-Za-z0-9._@-]*) ;; *) eval "printf %s ~$user" ;; esac
    )}
    case $claw_acp_cache in
      /*) claw_acp_cache=$claw_acp_cache/.cache/claw-acp ;;
      *) echo "claw-acp: found no cache folder to unpack into. Set HOME or XDG_CACHE_HOME." >&2; exit 1 ;;
    esac ;;
esac

${folders.map((folder) => `true 2>/dev/null >"$claw_acp_cache/${folder}/last-start"`).join("\n")}

if [ ! -f "$claw_acp_cache/${entry.path}" ] || [ ! -x "$claw_acp_cache/${runtime.path}" ]; then
  (
    PATH=/usr/bin:/bin:$PATH
    umask 077
    self=$CLAW_ACP_OFFLINE_EXECUTABLE
    trap 'rm -f "$partial"' EXIT
    trap 'exit 1' HUP INT TERM
    partial=
    # A rename puts each file in place whole, and the entry comes last, so first starts may overlap.
    unpack() {
      target=$claw_acp_cache/$1
      [ -f "$target" ] && return
      mkdir -p "\${target%/*}" && partial=$(mktemp "$target.XXXXXX") || exit 1
      tail -c "+$2" "$self" 2>/dev/null | head -c "$3" >"$partial"
      head -n 2 "$self" | grep -q ${buildId} || exit 75
      [ $(($(wc -c <"$partial"))) -eq "$3" ] && chmod 700 "$partial" && mv -f "$partial" "$target" || exit 1
    }
    ${unpackLines.join("\n    ")}
    (${removeUnused(folders)}) 2>/dev/null
    exit 0
  ) </dev/null >&2
  case $? in
    0) ;;
    75) exec "$CLAW_ACP_OFFLINE_EXECUTABLE" "$@" ;; # Another build replaced this file meanwhile.
    *)
      echo "claw-acp: could not unpack into $claw_acp_cache. Set XDG_CACHE_HOME to a writable folder with free space." >&2
      exit 1 ;;
  esac
fi

# Where no Node is installed, Deno would otherwise write a stand-in for it and add that to the PATH.
export CLAW_ACP_OFFLINE_EXECUTABLE DENO_DIR="$claw_acp_cache/${buildId}/deno" DENO_NO_UPDATE_CHECK=1 DENO_DISABLE_NODE_SHIM=1
${ownCode.setUp}exec "$claw_acp_cache/${runtime.path}" run ${
    flags.map(shellQuote).join(" ")
  }${ownCode.flag} "$claw_acp_cache/${entry.path}" "$@"
`;
}
