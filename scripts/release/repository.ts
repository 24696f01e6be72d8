/** Where a release is downloaded from. */
import { VERSION } from "../../src/common/version.ts";
import { archiveName, type Target } from "./targets.ts";

export const SUMMARY = "Joins ACP editors, the terminal and CI to an OpenClaw Gateway";

/** The address goes into shell, PowerShell and Ruby as it is, so it may have nothing that those would read. */
const PLAIN_ADDRESS = /^(https:\/\/[\w.-]+|http:\/\/127\.0\.0\.1)(:\d+)?(\/[\w.-]+)+$/;

export function repositoryAt(typed: string): string {
  const address = typed.trim().replace(/(\.git)?\/*$/, "");
  if (PLAIN_ADDRESS.test(address)) return address;
  throw new Error("That is no repository's address. Write it as https://github.com/OWNER/REPOSITORY.");
}

export const archiveUrl = (repository: string, target: Target): string =>
  `${repository}/releases/download/v${VERSION}/${archiveName(target)}`;
