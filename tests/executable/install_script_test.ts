/** install.sh on other systems than this one, and with a release that is at fault. The executable is a small script. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import { Workbench } from "../../harness/mod.ts";
import { run } from "../../harness/run.ts";
import { PROJECT_ROOT } from "../../scripts/project.ts";
import { sha256OfFile, writeArchive } from "../../scripts/release/archive.ts";
import { ReleaseServer } from "../../scripts/release/rehearsal.ts";
import { archiveName, executableName, targetNamed, TARGETS } from "../../scripts/release/targets.ts";
import { VERSION } from "../../src/common/version.ts";

const LINUX = targetNamed("x86_64-unknown-linux-gnu");

class Scene extends Workbench {
  readonly release = new ReleaseServer(this.folder("dist"));
  readonly bin = join(this.home, ".local", "bin");

  program(path, code) {
    Deno.chmodSync(this.file(path, `#!/bin/sh\n${code}\n`), 0o755);
  }

  async publish(target, code = `echo for ${target.triple}`) {
    this.program(`${target.triple}/${executableName(target.triple)}`, code);
    await writeArchive(this.folder(target.triple), join(this.release.dist, archiveName(target)));
    return join(this.release.dist, archiveName(target));
  }

  install(variables = {}, [system, machine] = ["Linux", "x86_64"]) {
    this.program("system/uname", `if [ "$1" = -s ]; then echo ${system}; else echo ${machine}; fi`);
    const env = { PATH: `${this.folder("system")}:/usr/bin:/bin`, HOME: this.home, ...variables };
    return run(["sh", join(PROJECT_ROOT, "scripts/release/install.sh")], {
      env: { CLAW_ACP_REPOSITORY: this.release.repository, ...env },
      cwd: this.project,
      clearEnv: true,
    });
  }

  override async [Symbol.asyncDispose]() {
    await this.release[Symbol.asyncDispose]();
    await super[Symbol.asyncDispose]();
  }
}

const UNAME = {
  linux: { x64: ["Linux", "x86_64"], arm64: ["Linux", "aarch64"] },
  darwin: { x64: ["Darwin", "x86_64"], arm64: ["Darwin", "arm64"] },
  win32: { x64: ["MINGW64_NT-10.0", "x86_64"], arm64: ["MSYS_NT-10.0", "aarch64"] },
};
for (const target of TARGETS) {
  Deno.test(`install.sh takes the archive for ${target.triple}`, async () => {
    await using scene = new Scene();
    await scene.publish(target);
    // Windows has no mode that the zip would have to carry.
    scene.program("system/unzip", `echo 'echo for ${target.triple}' >"$3"; chmod +x "$3"; grep -q "$3" "$2"`);
    const { stdout, stderr } = await scene.install({}, UNAME[target.os][target.cpu]);
    const installed = join(scene.bin, executableName(target.triple));
    assert.equal(stdout.split("\n")[0], `Installed for ${target.triple} as ${installed}.`, stderr);
    assert.deepEqual(readdirSync(scene.bin), [executableName(target.triple)]);
  });
}

Deno.test("install.sh takes a version and a checksum as people write them, and any folder", async () => {
  await using scene = new Scene();
  const archive = await scene.publish(LINUX);
  const sum = sha256OfFile(archive);
  Deno.writeTextFileSync(`${archive}.sha256`, "0");
  const variables = { CLAW_ACP_VERSION: `v${VERSION}`, CLAW_ACP_SHA256: ` ${sum.toUpperCase()}\r` };
  const pasted = { CLAW_ACP_VERSION: ` ${VERSION}\n`, CLAW_ACP_SHA256: `sha256:${sum}` };
  const cases = [
    [variables, "my $tools", join(scene.project, "my $tools")],
    [variables, "-bin/", join(scene.project, "-bin")],
    [pasted, "~/my bin", join(scene.home, "my bin")],
  ];
  for (const [given, typed, folder] of cases) {
    const { stdout, stderr } = await scene.install({ ...given, CLAW_ACP_INSTALL_DIR: typed });
    assert.match(stdout, /Add .* to your PATH/, stderr);
    assert.ok(stdout.includes(`as ${join(folder, "claw-acp")}.`), stdout);
    assert.ok(existsSync(join(folder, "claw-acp")));
  }
});

const FAULTS = {
  "an archive that was changed": [
    (_, archive) => Deno.writeTextFileSync(archive, "x", { append: true }),
    /does not match its checksum/,
  ],
  "an empty checksum": [(_, archive) => Deno.writeTextFileSync(`${archive}.sha256`, ""), /does not match/],
  "no checksum": [(_, archive) => Deno.removeSync(`${archive}.sha256`), /Cannot download .*\.sha256/],
  "another checksum than the pinned one": [() => ({ CLAW_ACP_SHA256: "0".repeat(64) }), /does not match/],
  "a version that was never released": [() => ({ CLAW_ACP_VERSION: "9.9.9" }), /Cannot download .*v9\.9\.9/],
  "a path for a version": [() => ({ CLAW_ACP_VERSION: "1/../../../other" }), /is no version/],
  "an executable that does not start": [(scene) => scene.publish(LINUX, "exit 1").then(() => {}), /does not start/],
  "a system without glibc": [(scene) => scene.program("system/getconf", "exit 1"), /needs glibc/],
};
for (const [fault, [cause, message]] of Object.entries(FAULTS)) {
  Deno.test(`install.sh keeps the installed copy, given ${fault}`, async () => {
    await using scene = new Scene();
    const earlier = scene.file("home/.local/bin/claw-acp", "earlier");
    const { code, stderr } = await scene.install(await cause(scene, await scene.publish(LINUX)));
    assert.match(stderr, message);
    assert.deepEqual([code, Deno.readTextFileSync(earlier), readdirSync(scene.bin)], [1, "earlier", ["claw-acp"]]);
  });
}
