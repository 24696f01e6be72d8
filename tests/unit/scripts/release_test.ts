import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { unzipSync } from "fflate";
import { PROJECT_ROOT } from "../../../scripts/project.ts";
import { agentJson } from "../../../scripts/release/agent_json.ts";
import { writeArchive } from "../../../scripts/release/archive.ts";
import { RELEASE_TARGETS } from "../../../scripts/release/targets.ts";
import { VERSION } from "../../../src/common/version.ts";
import { Workbench } from "../../../harness/mod.ts";

Deno.test("agentJson() names this version's archive and command for each system", () => {
  const entry = agentJson("https://github.example/owner/claw-acp.git", (archive) => `sum of ${archive}`);
  const { version, license_url, distribution: { binary } } = entry;
  assert.equal(license_url, `https://github.example/owner/claw-acp/blob/v${VERSION}/LICENSE`);
  const release = `https://github.example/owner/claw-acp/releases/download/v${VERSION}/claw-acp-${VERSION}`;
  assert.match(version, /^\d+\.\d+\.\d+$/, "The registry takes no other form of version.");
  assert.deepEqual(binary["darwin-aarch64"], {
    archive: `${release}-aarch64-apple-darwin.tar.gz`,
    sha256: `sum of claw-acp-${VERSION}-aarch64-apple-darwin.tar.gz`,
    cmd: "./claw-acp",
  });
  assert.deepEqual(binary["windows-x86_64"], {
    archive: `${release}-x86_64-pc-windows-msvc.zip`,
    sha256: `sum of claw-acp-${VERSION}-x86_64-pc-windows-msvc.zip`,
    cmd: "./claw-acp.exe",
  });
});

Deno.test("The registry's icon is 16x16, and takes its only colour from the editor's theme", () => {
  const icon = Deno.readTextFileSync(join(PROJECT_ROOT, "scripts/release/icon.svg"));
  assert.match(icon, /<svg[^>]*\swidth="16"\s+height="16"/);
  assert.deepEqual(icon.match(/(fill|stroke|style)="[^"]*"/g), ['fill="none"', 'stroke="currentColor"']);
});

Deno.test("The workflow packages the targets that agent.json names", () => {
  const workflow = Deno.readTextFileSync(join(PROJECT_ROOT, ".github/workflows/package.yml"));
  assert.deepEqual(workflow.match(/(?<=\{ target: )[\w-]+/g), Object.keys(RELEASE_TARGETS));
});

Deno.test("writeArchive() writes a flat zip, and a checksum as sha256sum reads it", async () => {
  await using bench = new Workbench();
  bench.file("contents/claw-acp.exe", "MZ");
  const zip = join(bench.root, "a.zip");
  await writeArchive(bench.folder("contents"), zip);

  const bytes = Deno.readFileSync(zip);
  assert.deepEqual(Object.entries(unzipSync(bytes)), [["claw-acp.exe", new TextEncoder().encode("MZ")]]);
  assert.equal(Deno.readTextFileSync(`${zip}.sha256`), `${createHash("sha256").update(bytes).digest("hex")}  a.zip\n`);
});
