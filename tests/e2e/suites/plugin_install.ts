/** Installing, upgrading and removing the plugin. The gateway must lack it at first, and lacks it again at the end. */
import assert from "node:assert/strict";
import { existsSync, readdirSync } from "node:fs";
import { dirname, join } from "node:path";
import type { Gateway } from "../../../harness/gateway.ts";
import { Workbench } from "../../../harness/mod.ts";
import { run } from "../../../harness/run.ts";
import { installPlugin, runOnHost } from "../../../harness/plugin.ts";

const OTHER_BUILD = "0123456789ab";

export async function pluginInstallSuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  await using bench = new Workbench(gateway);
  const folder = join(dirname(gateway.configPath), "extensions", "claw-acp");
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

  await t.step("from another machine, or without admin, install changes nothing and names the script", async () => {
    const elsewhere = dirname(bench.folder("laptop/.openclaw"));
    const far = await runOnHost(gateway, ["plugin", "install"], elsewhere);
    assert.equal(far.code, 2, far.stderr);
    assert.match(far.stderr, /nothing was changed.*plugin script/);
    const narrow = await runOnHost(gateway, ["plugin", "install", "--scopes", "read,write"], bench.home);
    assert.equal(narrow.code, 3, narrow.stderr);
    assert.match(narrow.stderr, /operator\.admin.*plugin script/);
    assert.deepEqual([readdirSync(join(elsewhere, ".openclaw")), existsSync(folder), settings()], [[], false, before]);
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

  await t.step("install upgrades another build of the same version, and then has nothing to do", async () => {
    const configured = settings();
    assert.match((await installPlugin(gateway)).stdout, /now runs/);
    assert.match(await doctorSays(), new RegExp(build));
    assert.deepEqual(readdirSync(folder).sort(), ["openclaw.plugin.json", "package.json", `plugin-${build}.js`]);
    assert.match((await installPlugin(gateway)).stdout, /already runs/);
    assert.deepEqual(settings(), configured);
  });

  await t.step("uninstall leaves the gateway as it was", async () => {
    const { code, stderr } = await runOnHost(gateway, ["plugin", "uninstall"]);
    assert.equal(code, 0, stderr);
    assert.deepEqual([existsSync(folder), settings()], [false, before]);
    assert.match(await doctorSays(), /^Not installed/);
  });
}
