import { VERSION } from "../../src/version.ts";
import { archiveName, executableName, RELEASE_TARGETS } from "./targets.ts";

/** The ACP registry's entry for this version, as released from the GitHub repository at that address. */
export function agentJson(repositoryUrl: string) {
  const repository = repositoryUrl.replace(/(\.git)?\/*$/, "");
  const binaries = Object.entries(RELEASE_TARGETS).map(([target, platform]) => [platform, {
    archive: `${repository}/releases/download/v${VERSION}/${archiveName(target)}`,
    cmd: `./${executableName(target)}`,
  }]);
  return {
    id: "claw-acp",
    name: "OpenClaw (claw-acp)",
    version: VERSION,
    description: "Joins an ACP editor to an OpenClaw Gateway",
    repository,
    license: "MIT",
    distribution: { binary: Object.fromEntries(binaries) },
  };
}
