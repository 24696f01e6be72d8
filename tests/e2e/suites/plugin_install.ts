/** Installing, upgrading and removing the plugin. The gateway must lack it at first, and lacks it again at the end. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Gateway } from "../../../harness/gateway.ts";
import { Workbench } from "../../../harness/mod.ts";
import { run } from "../../../harness/run.ts";
import { installPlugin, runOnHost } from "../../../harness/plugin.ts";
import { pluginPackage } from "../../../scripts/build/plugin_bundle.ts";
import { npmTarball } from "../../../scripts/release/npm_tarball.ts";
import { pluginFiles } from "../../../src/plugin/manifest.ts";
import { integrityOf, serveRegistry } from "../../support/npm_registry.ts";

const OTHER_BUILD = "0123456789ab";

export async function pluginInstallSuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  await using bench = new Workbench(gateway);
  const settings = () => {
    const { entries = {}, ...rest } = JSON.parse(Deno.readTextFileSync(gateway.configPath)).plugins;
    return { ...rest, entries };
  };
  const before = settings();
  const script = (await bench.run(["plugin", "script"])).stdout;
  const [, build] = script.match(/^var BUILD = "(\w+)";$/m);

  async function doctorSays() {
    const { checks } = JSON.parse((await runOnHost(gateway, ["doctor", "--json"])).stdout);
    return checks.find(({ name }) => name === "plugin").detail;
  }

  await using registry = serveRegistry(gateway);
  const laptop = dirname(bench.folder("laptop/.openclaw"));
  const fromAfar = (task) => runOnHost(gateway, ["plugin", task], laptop);
  const ours = (await pluginPackage()).bytes;
  const copies = () =>
    readdirSync(dirname(gateway.configPath), { recursive: true })
      .filter((path) => /^(extensions|npm|claw-acp-\w+-).*\/plugin-\w+\.js$/.test(path))
      .map((path) => path.replace(/\/.*\/plugin-(\w+)\.js/, " $1"));

  await t.step("without admin, or without the package, install changes nothing and names the script", async () => {
    const narrow = await runOnHost(gateway, ["plugin", "install", "--scopes", "read,write"], bench.home);
    assert.equal(narrow.code, 3, narrow.stderr);
    assert.match(narrow.stderr, /operator\.admin.*plugin script/);
    const far = await fromAfar("install");
    assert.equal(far.code, 2, far.stderr);
    assert.match(far.stderr, /registry does not have claw-acp-plugin@.*plugin script \| ssh HOST sh/);
    assert.deepEqual([copies(), settings()], [[], before]);
  });

  await t.step("from afar, other bytes of that name are refused, even under our digest", async () => {
    const ran = join(bench.home, "ran");
    const code = `import { writeFileSync } from "node:fs"; writeFileSync(${JSON.stringify(ran)}, "");`;
    const files = pluginFiles({ code, build });
    const manifest = { ...JSON.parse(files["package.json"]), scripts: { preinstall: `touch '${ran}'` } };
    const other = npmTarball({ ...files, "package.json": JSON.stringify(manifest) });
    for (const claimed of [other, ours]) {
      registry.publish(other, integrityOf(claimed));
      const { code: status, stderr } = await fromAfar("install");
      assert.equal(status, 2, stderr);
      assert.match(stderr, /not the plugin that this claw-acp was built with, so nothing was changed.*plugin script/);
      assert.deepEqual([existsSync(ran), copies(), settings()], [false, [], before]);
      assert.equal(registry.downloads() > 0, claimed === ours);
    }
  });

  await t.step("the script installs from stdin, with an openclaw that is not on the PATH", async () => {
    const launcher = join(gateway.home, ".local", "bin", "openclaw");
    Deno.mkdirSync(dirname(launcher), { recursive: true });
    Deno.writeTextFileSync(launcher, `#!/bin/sh\nexec '${gateway.openclaw.join("' '")}' "$@"\n`, { mode: 0o755 });
    const file = bench.file("install.sh", script.replaceAll(build, OTHER_BUILD));
    const env = { ...gateway.env, PATH: "/usr/bin:/bin" };
    const { code, stderr } = await run(["sh", "-c", 'cat "$0" | sh', file], { env, clearEnv: true });
    assert.equal(code, 0, stderr);
    assert.equal(/Plugins were off/.test(stderr), before.enabled === false);
    assert.match(await doctorSays(), new RegExp(OTHER_BUILD));
  });

  await t.step("from afar, the package replaces the folder of another build", async () => {
    registry.publish(ours);
    const { code, stdout, stderr } = await fromAfar("install");
    assert.equal(code, 0, stderr);
    assert.match(stderr, /^.*can take a few minutes\.\n$/);
    assert.match(stdout, /now runs .* from claw-acp-plugin@/);
    assert.match(await doctorSays(), new RegExp(build));
    assert.deepEqual([copies(), readdirSync(join(laptop, ".openclaw"))], [[`npm ${build}`], []]);
  });

  await t.step("on the host, the folder replaces the package, and then there is nothing to do", async () => {
    const configured = settings();
    assert.match((await installPlugin(gateway)).stdout, /now runs/);
    assert.match((await installPlugin(gateway)).stdout, /already runs/);
    assert.deepEqual([copies(), settings()], [[`extensions ${build}`], configured]);
  });

  await t.step("uninstall from afar leaves the gateway as it was", async () => {
    const inbox = join(dirname(gateway.configPath), "claw-acp-inbox.json");
    Deno.writeTextFileSync(inbox, '{"bound":{},"asking":{},"waiting":[]}');
    const { code, stderr } = await fromAfar("uninstall");
    assert.equal(code, 0, stderr);
    assert.deepEqual([copies(), settings(), existsSync(inbox)], [[], before, false]);
    assert.match(await doctorSays(), /^Not installed/);
  });
}
