import assert from "node:assert/strict";
import { basename, join } from "node:path";
import { fileURLToPath } from "node:url";
import { buildExecutable } from "../../scripts/build/build_executable.ts";
import { buildOptions } from "../../scripts/build/options.ts";
import { PROGRAM } from "../../scripts/project.ts";
import { diagnosisOf } from "../support/doctor.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { freePort, Workbench } from "../../harness/mod.ts";
import { run, runOrThrow } from "../../harness/run.ts";

const TRESPASSER = fileURLToPath(new URL("../support/trespasser.ts", import.meta.url));

/** How `doctor`'s line ends. It must own up to `import()` in the compiled form, and find it denied in the other. */
async function denying(bench, rest) {
  const compiled = (await bench.run(["--version"])).stdout.includes("compiled");
  const [importing, gap] = compiled ? ["", " Not stopped: .* with import\\(\\).*"] : ["importing other files, ", ""];
  return new RegExp(`Tried and denied: reading other files, ${importing}writing other files${rest}\\.${gap}$`);
}
const denyingAll = (bench) => denying(bench, ", other ports, subprocesses, the environment");

/** A folder with a file in it, and a port that listens. */
function place(bench, name) {
  const listener = Deno.listen({ hostname: "127.0.0.1", port: 0 });
  bench.file(`${name}/file`, "");
  return { folder: bench.folder(name), port: listener.addr.port, [Symbol.dispose]: () => listener.close() };
}

const grantsFor = ({ folder, port }) => ({ net: [`127.0.0.1:${port}`], read: [folder], write: [folder] });

Deno.test("a worker reaches what it is granted and no more, and the main thread then reaches nothing", async () => {
  await using bench = new Workbench();
  using own = place(bench, "ledger");
  using other = place(bench, "ledger-sibling");
  const tries = async (aim) =>
    JSON.parse(
      await runOrThrow([
        Deno.execPath(),
        "run",
        "-A",
        "--no-prompt",
        TRESPASSER,
        JSON.stringify({ ...aim, grants: grantsFor(own) }),
      ]),
    );
  const main = ["read", "write", "net", "run", "env"];
  assert.deepEqual(await tries(own), { main, worker: ["read", "write", "net"], mainAfter: [] });
  assert.deepEqual(await tries(other), { main, worker: [], mainAfter: [] });
});

Deno.test("doctor without a gateway", async (t) => {
  await using bench = new Workbench();
  const url = `ws://127.0.0.1:${freePort()}`;
  const doctor = async (args, options = {}) =>
    diagnosisOf(await bench.run(["doctor", "--json", "--url", url, ...args], options));

  await t.step("finds everything else denied in the real worker, with no HOME", async () => {
    const { failed, details } = await doctor(["--ledger-dir", "ledger"], { env: { HOME: undefined } });
    assert.deepEqual(failed, ["reachability"]);
    assert.ok(details.sandbox.startsWith(`Allowed: ${new URL(url).host}, ${join(bench.project, "ledger")}. `));
    assert.match(details.sandbox, await denyingAll(bench));
    assert.equal(Deno.statSync(join(bench.project, "ledger")).mode & 0o777, 0o700);
  });

  await t.step("names the token file, which the worker may read again", async () => {
    const token = bench.file("token", "a-token-for-nobody\n");
    const { details } = await doctor(["--ledger-dir", "ledger", "--token-file", token]);
    assert.ok(details.sandbox.includes(`${join(bench.project, "ledger")}, ${token} (read only). `), details.sandbox);
    assert.match(details.sandbox, await denyingAll(bench));
  });

  await t.step("finds the sandbox wider with --mcp", async () => {
    const { details } = await doctor(["--mcp"]);
    assert.match(details.sandbox, /^Wider than usual, open to: other ports, subprocesses, the environment\./);
    assert.match(details.sandbox, await denying(bench, ""));
  });

  await t.step("reports settings that would stop the bridge", async () => {
    const { failed, details } = await doctor(["--token-file", "absent"]);
    assert.deepEqual(failed, ["settings"]);
    assert.match(details.settings, /no such file/);
  });

  await t.step("reports a damaged ledger, and leaves it be", async () => {
    const path = bench.file("damaged/ledger.sqlite", "not a database ".repeat(99));
    assert.deepEqual((await doctor(["--ledger-dir", bench.folder("damaged")])).failed, ["reachability", "ledger"]);
    assert.match(Deno.readTextFileSync(path), /^not a database/);
  });
});

Deno.test("a locked build", async (t) => {
  await using bench = new Workbench();
  using own = place(bench, "the ledger's");
  using other = place(bench, "other");
  const env = { HOME: bench.home, XDG_CACHE_HOME: userCacheFolder() };
  const build = async (port, options = {}) => {
    const flags = [
      "--lock-to",
      `http://127.0.0.1:${port}`,
      "--ledger-dir",
      own.folder,
      "--output",
      join(bench.root, "locked"),
    ];
    const { path } = await buildExecutable({ ...buildOptions(flags), ...options });
    return (args, more = {}) => run([path, ...args], { cwd: bench.project, clearEnv: true, env: { ...env, ...more } });
  };

  await t.step("is refused another gateway and another folder by the runtime itself", async () => {
    const trespass = await build(own.port, { source: { main: TRESPASSER, jobs: [] } });
    const tries = async (aim) => JSON.parse((await trespass([JSON.stringify({ ...aim, grants: {} })])).stdout).main;
    assert.deepEqual(await tries(own), ["read", "write", "net", "env"]);
    assert.deepEqual(await tries(other), ["env"]);
  });

  const port = freePort();
  // Most of a build's time goes to bundling its jobs, and these steps need only a few.
  const jobs = PROGRAM.jobs.filter((path) => ["bridge", "doctor", "import", "login"].includes(basename(path, ".ts")));
  const locked = await build(port, { source: { ...PROGRAM, jobs } });

  await t.step("starts with no flags, and reads none of OpenClaw's files", async () => {
    bench.file("home/.openclaw/openclaw.json", "not JSON");
    bench.file("home/.openclaw/acp/event-ledger.json", "not JSON");
    assert.deepEqual(await locked([]), { code: 0, stdout: "", stderr: "" });
  });

  await t.step("takes its secret from its folder or a variable", async () => {
    const file = bench.file("the ledger's/token", "stored\n");
    const { failed, details } = diagnosisOf(await locked(["doctor", "--json"]));
    assert.deepEqual(failed, ["reachability"]);
    assert.equal(details.settings, `ws://127.0.0.1:${port} from this locked build; token from ${file}.`);
    assert.match(details.sandbox, await denyingAll(bench));
    const set = diagnosisOf(await locked(["doctor", "--json"], { OPENCLAW_GATEWAY_TOKEN: "set" }));
    assert.match(set.details.settings, /token from OPENCLAW_GATEWAY_TOKEN/);
  });

  await t.step("asks for no other address at a login, and can log out", async () => {
    const { code, stderr } = await locked(["login"]);
    assert.equal(code, 3);
    assert.match(stderr, /Cannot reach.*locked to that address/);
    assert.match((await locked(["logout"])).stderr, /^Nothing is stored/);
  });

  await t.step("says that it is locked", async () => {
    const refused = [
      ["--url", `ws://127.0.0.1:${other.port}`],
      ["--ledger-dir", other.folder],
      ["--token-file", join(other.folder, "file")],
      ["client", "--server", "true"],
      ["--mcp"],
      ["login", "--url", `ws://127.0.0.1:${other.port}`],
      ["setup", "zed", "--mcp"],
    ];
    for (const args of refused) {
      const { code, stderr } = await locked(args);
      assert.equal(code, 2);
      assert.match(stderr, /^claw-acp: This build is locked.*\n$/);
    }
  });
});
