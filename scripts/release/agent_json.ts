import { VERSION } from "../../src/common/version.ts";
import { archiveName, executableName, RELEASE_TARGETS } from "./targets.ts";

/** The ACP registry's entry for this version, as released from the GitHub repository at that address. */
export function agentJson(repositoryUrl: string, sha256Of: (archive: string) => string) {
  const repository = repositoryUrl.replace(/(\.git)?\/*$/, "");
  const binaries = Object.entries(RELEASE_TARGETS).map(([target, platform]) => [platform, {
    archive: `${repository}/releases/download/v${VERSION}/${archiveName(target)}`,
    sha256: sha256Of(archiveName(target)),
    cmd: `./${executableName(target)}`,
  }]);
  return {
    id: "claw-acp",
    name: "OpenClaw (claw-acp)",
    version: VERSION,
    description: "Joins an ACP editor to an OpenClaw Gateway",
    repository,
    license: "MIT",
    license_url: `${repository}/blob/v${VERSION}/LICENSE`,
    distribution: { binary: Object.fromEntries(binaries) },
  };
}
