/** Facts about Windows that more than one part needs. */

/** By its whole path, so that no program of that name in a project or on the PATH runs in its place. */
export function windowsProgram(name: string): string {
  return `${Deno.env.get("SystemRoot") ?? "C:\\Windows"}\\System32\\${name}.exe`;
}

/** The `\\server\share\` that holds a network path. Deno opens one only for a thread that has every permission. */
export function shareOf(path: string): string | undefined {
  const [, share] = path.replace(/^\\\\\?\\UNC(?=\\)/i, "\\").match(/^(\\\\(?![?.]\\)[^\\/]+[\\/][^\\/]+)/) ?? [];
  return share && `${share}\\`;
}

export const ON_A_SHARE = "is on a network share, which the sandbox keeps closed";

/** For a project that lies on one. */
export const SHARE_REMEDY = "Use a folder on a local drive. For one in WSL, run the Linux claw-acp there.";
