import { VERSION } from "../../src/common/version.ts";
import { archiveUrl, SUMMARY } from "./repository.ts";
import { executableName, type Packed } from "./targets.ts";

/** The ACP registry's entry for this version. */
export function agentJson(repository: string, targets: readonly Packed[]): object {
  const binaries = targets.map((target) => [target.platform, {
    archive: archiveUrl(repository, target),
    sha256: target.sha256,
    cmd: `./${executableName(target.triple)}`,
  }]);
  return {
    id: "claw-acp",
    name: "OpenClaw (claw-acp)",
    version: VERSION,
    description: SUMMARY,
    repository,
    license: "MIT",
    license_url: `${repository}/blob/v${VERSION}/LICENSE`,
    distribution: { binary: Object.fromEntries(binaries) },
  };
}
