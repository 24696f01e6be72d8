import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { join } from "node:path";
import { validate } from "dockerfile-utils";
import { unzipSync } from "fflate";
import { PROJECT_ROOT } from "../../../scripts/project.ts";
import { agentJson } from "../../../scripts/release/agent_json.ts";
import { writeArchive } from "../../../scripts/release/archive.ts";
import { formula } from "../../../scripts/release/formula.ts";
import { packageManifest } from "../../../scripts/release/npm_packages.ts";
import { repositoryAt } from "../../../scripts/release/repository.ts";
import { TARGETS } from "../../../scripts/release/targets.ts";
import { VERSION } from "../../../src/common/version.ts";
import { Workbench } from "../../../harness/mod.ts";

const REPOSITORY = "https://github.example/owner/claw-acp";
const RELEASE = `${REPOSITORY}/releases/download/v${VERSION}`;
const PACKED = TARGETS.map((target) => ({ ...target, sha256: `sum of ${target.triple}` }));

Deno.test("repositoryAt() takes an address as git writes it, and none that a script would read as code", () => {
  for (const typed of [REPOSITORY, `${REPOSITORY}.git`, ` ${REPOSITORY}/\n`]) {
    assert.equal(repositoryAt(typed), REPOSITORY);
  }
  for (const typed of ["owner/claw-acp", "http://github.example/a/b", `${REPOSITORY}$(id)`, `${REPOSITORY}'`]) {
    assert.throws(() => repositoryAt(typed), /Write it as https/);
  }
});

Deno.test("agentJson() names this version's archive and command for each system", () => {
  const { version, license_url, distribution: { binary } } = agentJson(REPOSITORY, PACKED);
  assert.equal(license_url, `${REPOSITORY}/blob/v${VERSION}/LICENSE`);
  assert.match(version, /^\d+\.\d+\.\d+$/, "The registry takes no other form of version.");
  assert.deepEqual(binary["darwin-aarch64"], {
    archive: `${RELEASE}/claw-acp-aarch64-apple-darwin.tar.gz`,
    sha256: "sum of aarch64-apple-darwin",
    cmd: "./claw-acp",
  });
  assert.deepEqual(binary["windows-aarch64"], {
    archive: `${RELEASE}/claw-acp-aarch64-pc-windows-msvc.zip`,
    sha256: "sum of aarch64-pc-windows-msvc",
    cmd: "./claw-acp.exe",
  });
});

Deno.test("formula() gives each of Homebrew's systems its own archive and checksum", () => {
  const found = formula(REPOSITORY, PACKED).match(/(?<=on_)\w+|(?<=(url|sha256) ")[^"]+/g);
  const download = (triple) => [`${RELEASE}/claw-acp-${triple}.tar.gz`, `sum of ${triple}`];
  assert.deepEqual(found, [
    ...["macos", "intel", ...download("x86_64-apple-darwin"), "arm", ...download("aarch64-apple-darwin")],
    ...["linux", "intel", ...download("x86_64-unknown-linux-gnu"), "arm", ...download("aarch64-unknown-linux-gnu")],
  ]);
});

Deno.test("The npm package depends on this very version for each system, and runs no script as it is installed", () => {
  const [main, ...others] = [undefined, ...TARGETS].map((target) => packageManifest(target, REPOSITORY));
  assert.deepEqual(main.optionalDependencies, Object.fromEntries(others.map(({ name }) => [name, VERSION])));
  assert.deepEqual(others.map(({ name }) => name), others.map(({ os, cpu }) => `@claw-acp/${os}-${cpu}`));
  assert.deepEqual([main, ...others].filter(({ scripts }) => scripts), []);
});

Deno.test("The container's build file passes its linter, and ends as a user who is not root", () => {
  const text = Deno.readTextFileSync(join(PROJECT_ROOT, "scripts/release/Containerfile"));
  assert.deepEqual(validate(text), []);
  assert.notDeepEqual(validate(text.replace("COPY --from", "COPY --form")), []);
  assert.deepEqual(text.match(/^USER .*/gm), ["USER 10001:10001"]);
});

Deno.test("The registry's icon is 16x16, and takes its only colour from the editor's theme", () => {
  const icon = Deno.readTextFileSync(join(PROJECT_ROOT, "scripts/release/icon.svg"));
  assert.match(icon, /<svg[^>]*\swidth="16"\s+height="16"/);
  assert.deepEqual(icon.match(/(fill|stroke|style)="[^"]*"/g), ['fill="none"', 'stroke="currentColor"']);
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
