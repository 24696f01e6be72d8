import { VERSION } from "../../src/common/version.ts";
import { archiveUrl, SUMMARY } from "./repository.ts";
import type { Packed } from "./targets.ts";

/** The Homebrew formula for this version. */
export function formula(repository: string, targets: readonly Packed[]): string {
  const download = (target: Packed) =>
    `    on_${target.cpu === "x64" ? "intel" : "arm"} do
      url "${archiveUrl(repository, target)}"
      sha256 "${target.sha256}"
    end
`;
  const systems = Object.entries({ macos: "darwin", linux: "linux" }).map(([system, os]) => {
    const downloads = targets.filter((target) => target.os === os).map(download).join("");
    return downloads && `  on_${system} do\n${downloads}  end\n\n`;
  });
  return `class ClawAcp < Formula
  desc "${SUMMARY}"
  homepage "${repository}"
  version "${VERSION}"
  license "MIT"

${systems.join("")}  def install
    bin.install "claw-acp"
    doc.install "NOTICES"
    generate_completions_from_executable(bin/"claw-acp", "completion")
  end

  test do
    assert_match version.to_s, shell_output("#{bin}/claw-acp --version")
  end
end
`;
}
