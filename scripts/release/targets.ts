/** The systems that a release is made for. Every package, installer and workflow takes them from here. */

export interface Target {
  /** As `deno compile` names it. */
  triple: string;
  /** As npm names them. */
  os: "linux" | "darwin" | "win32";
  cpu: "x64" | "arm64";
  /** As the ACP registry names it. */
  platform: string;
  /** The machine of GitHub's on which it is built and tried. */
  runner: string;
}

export const TARGETS: readonly Target[] = [
  { triple: "x86_64-unknown-linux-gnu", os: "linux", cpu: "x64", platform: "linux-x86_64", runner: "ubuntu-24.04" },
  {
    triple: "aarch64-unknown-linux-gnu",
    os: "linux",
    cpu: "arm64",
    platform: "linux-aarch64",
    runner: "ubuntu-24.04-arm",
  },
  { triple: "x86_64-apple-darwin", os: "darwin", cpu: "x64", platform: "darwin-x86_64", runner: "macos-15-intel" },
  { triple: "aarch64-apple-darwin", os: "darwin", cpu: "arm64", platform: "darwin-aarch64", runner: "macos-15" },
  { triple: "x86_64-pc-windows-msvc", os: "win32", cpu: "x64", platform: "windows-x86_64", runner: "windows-2025" },
  {
    triple: "aarch64-pc-windows-msvc",
    os: "win32",
    cpu: "arm64",
    platform: "windows-aarch64",
    runner: "windows-11-arm",
  },
];

export function targetNamed(triple: string): Target {
  const target = TARGETS.find((each) => each.triple === triple);
  if (target) return target;
  throw new Error(`There is no release for ${triple}. Use one of: ${TARGETS.map((each) => each.triple).join(", ")}.`);
}

export const executableName = (triple: string): string => triple.includes("windows") ? "claw-acp.exe" : "claw-acp";

/** It has no version, so that `releases/latest/download/` gives it an address that never changes. */
export const archiveName = ({ triple, os }: Target): string =>
  `claw-acp-${triple}.${os === "win32" ? "zip" : "tar.gz"}`;

/** A target whose archive has been made. */
export interface Packed extends Target {
  sha256: string;
}
