/** The systems that a release is made for, and the names of their files. */
import { VERSION } from "../../src/common/version.ts";

/** Each of Deno's targets, with the ACP registry's name for it. */
export const RELEASE_TARGETS = {
  "x86_64-unknown-linux-gnu": "linux-x86_64",
  "aarch64-unknown-linux-gnu": "linux-aarch64",
  "x86_64-apple-darwin": "darwin-x86_64",
  "aarch64-apple-darwin": "darwin-aarch64",
  "x86_64-pc-windows-msvc": "windows-x86_64",
};

const isWindows = (target: string) => target.includes("windows");

export const executableName = (target: string) => isWindows(target) ? "claw-acp.exe" : "claw-acp";

export const archiveName = (target: string) => `claw-acp-${VERSION}-${target}.${isWindows(target) ? "zip" : "tar.gz"}`;
