import assert from "node:assert/strict";
import { join } from "node:path";
import { buildExecutable } from "../../../scripts/build/build_executable.ts";
import { formatIdentity, parseIdentity } from "../../../src/gateway/link/handed_identity.ts";
import { deviceIdOf } from "../../../src/gateway/link/identity.ts";
import { diagnosisOf } from "../../support/doctor.ts";
import { Invocation } from "../../support/invocation.ts";
import {
  makeCertificates,
  PROXIED_HOST,
  startForwardProxy,
  startReverseProxy,
  UNPROXIED_HOST,
} from "../../support/edge.ts";
import { freePort, type Gateway, rpcFailure, script, until, Workbench } from "../../../harness/mod.ts";

const APPROVE = /"openclaw devices approve ([\w-]+)"/;

/** Needs a gateway that trusts a proxy on loopback, and leaves it with a password and TLS. */
export async function remoteSuite(t: Deno.TestContext, gateway: Gateway): Promise<void> {
  await using bench = new Workbench(gateway);
  const certificates = await makeCertificates(bench.folder("tls"));
  using front = await startReverseProxy(gateway.port, certificates);

  const lock = { url: `wss://127.0.0.1:${front.port}`, ledgerDir: bench.folder("locked") };
  const lockedBuild = buildExecutable({ lock, output: join(bench.root, "claw-acp-locked") }); // It runs beside the steps.

  const url = `https://127.0.0.1:${front.port}`;
  const token = ["--token-file", gateway.tokenFile];
  const ca = ["--ca-file", certificates.caFile];
  const pin = ["--tls-fingerprint", certificates.fingerprint];
  const remote = ["--url", url, ...ca];

  const doctor = async (args, options = {}) => diagnosisOf(await bench.run(["doctor", "--json", ...args], options));
  const expect = async (failed, args, options = {}) => {
    const diagnosis = await doctor(args, options);
    assert.deepEqual(diagnosis.failed, failed, diagnosis.output);
    assert.ok(!diagnosis.output.includes(gateway.token));
    return diagnosis;
  };
  const approve = async (message) => {
    assert.match(message, APPROVE);
    const { code, stderr } = await gateway.cli("devices", "approve", message.match(APPROVE)[1]);
    assert.equal(code, 0, stderr);
  };
  const answers = async (editor) => {
    const sessionId = await editor.newSession(bench.project);
    assert.equal((await editor.prompt(sessionId, script({ text: "from afar" }))).stopReason, "end_turn");
    assert.equal(editor.text(sessionId), "from afar");
    await editor.close();
  };
  const takesTurn = async (options) => {
    const editor = bench.editor({ url, ...options });
    await editor.initialize();
    await answers(editor);
  };

  // The device in the default home is paired before any step.
  await approve((await expect(["pairing"], [...remote, ...token])).details.pairing);
  await expect([], [...remote, ...token]);

  await t.step("pairs, from the refusal to the first answer, in one process", async () => {
    const editor = bench.editor({ url, args: ca, home: "unpaired" });
    await editor.initialize();
    const refusal = await rpcFailure(editor.newSession(bench.project));
    assert.equal(refusal.code, -32000);
    assert.match((await expect(["pairing"], [...remote, ...token], { home: "unpaired" })).details.pairing, APPROVE);
    await approve(refusal.message);
    await answers(editor);
  });

  await t.step("logs in from nothing, and the bridge that was running answers", async () => {
    const env = { OPENCLAW_GATEWAY_PORT: `${freePort()}`, HOME: bench.folder("newcomer") };
    const editor = bench.editor({ url: null, auth: [], env });
    await editor.initialize({ auth: { terminal: true } });
    assert.equal((await rpcFailure(editor.newSession(bench.project))).code, -32000);
    await using login = new Invocation(bench, ["--login"], env);
    await login.type(`${url}\n${certificates.fingerprint}\n${gateway.token}\n`);
    await login.shows("Waiting.");
    await approve(login.stderr);
    assert.equal(await login.finish(), 0, login.stderr);
    await answers(editor);
  });

  await t.step("doctor passes, and says where each setting came from", async () => {
    const { code, stdout } = await bench.run(["doctor", ...remote, ...token]);
    assert.equal(code, 0, stdout);
    assert.deepEqual(
      stdout.trimEnd().split("\n").map((line) => line.match(/^ok +(\w+)/)?.[1]),
      [
        "settings",
        "reachability",
        "tls",
        "credentials",
        "pairing",
        "scopes",
        "version",
        "plugin",
        "session",
        "ledger",
        "sandbox",
      ],
    );
    assert.match(stdout, /from --url; token from --token-file \S+; CA from --ca-file/);
    assert.ok(stdout.includes(`Gateway ${gateway.version}.`));
  });

  await t.step("doctor checks the agent and the session flags, and changes nothing", async () => {
    const session = async (failed, ...flags) => (await expect(failed, [...remote, ...flags])).details.session;
    assert.match(await session(["session"], "--agent", "nobody"), /no agent "nobody".*main/);
    assert.match(await session(["session"], "--session-label", "absent"), /No session has the label/);
    assert.match(
      await session([], "--session", "absent", "--reset-session"),
      /agent:main:absent, which does not exist/,
    );
    assert.match(await session(["session"], "--session", "absent", "--require-existing"), /has no session/);
  });

  await t.step("takes the device token alone, at that address only", async () => {
    await takesTurn({ auth: [], args: ca });
    assert.match((await expect(["credentials"], ["--url", gateway.url])).details.credentials, /needs a token/);
  });

  await t.step("names a wrong token", async () => {
    const { details } = await expect(["credentials"], [...remote, "--token", "not-the-token"]);
    assert.match(details.credentials, /refused the token.*--token-file/);
  });

  await t.step("trusts a private CA only when it is given, or among the system's roots", async () => {
    assert.match((await expect(["tls"], ["--url", url])).details.tls, /not trusted.*--ca-file/);
    await expect([], ["--url", url], { env: { SSL_CERT_FILE: certificates.caFile } });
    await expect([], ["--url", url], { env: { CLAW_ACP_CA: Deno.readTextFileSync(certificates.caFile) } });
  });

  await t.step("takes a turn with a pinned certificate", () => takesTurn({ args: pin }));

  await t.step("sends nothing past a wrong pin", async () => {
    const before = front.requests.length;
    const args = ["--url", url, ...token, "--header", "X-Key: secret", "--tls-fingerprint", "0".repeat(64)];
    const { details } = await expect(["tls"], args);
    assert.ok(details.tls.includes(certificates.fingerprint.replaceAll(":", "").toLowerCase()));
    assert.equal(front.requests.length, before);
  });

  await t.step("asks for fewer scopes without narrowing the next start", async () => {
    const { details } = await expect(["scopes"], [...remote, "--scopes", "read"]);
    assert.match(details.scopes, /^Granted: operator\.read\./);
    assert.match((await expect([], remote)).details.scopes, /operator\.admin/);
  });

  await t.step("hands an identity with fewer scopes to a machine that keeps nothing", async (t) => {
    const exporting = () =>
      bench.run(["identity", "export", ...remote, ...token, "--scopes", "read,write"], { home: "owner" });
    const refused = await exporting();
    assert.deepEqual([refused.code, refused.stdout], [3, ""]);
    await approve(refused.stderr);
    const { stdout: identity } = await exporting();

    await t.step("in a variable", async () => {
      await takesTurn({ auth: [], args: ca, home: "ci", env: { CLAW_ACP_IDENTITY: identity } });
      const kept = [...Deno.readDirSync(join(bench.root, "ci/.local/state/claw-acp"))].map(({ name }) => name);
      assert.deepEqual(kept.filter((name) => name.startsWith("device")), []);
    });

    await t.step("under a name that no other device has", async () => {
      const { paired } = JSON.parse((await gateway.cli("devices", "list", "--json")).stdout);
      const id = deviceIdOf(parseIdentity(identity.trim()).key);
      const named = paired.filter(({ displayName }) => displayName === `claw-acp (${id.slice(0, 8)})`);
      assert.deepEqual(named.map(({ deviceId }) => deviceId), [id]);
    });

    await t.step("in a file", async () => {
      const args = [...remote, "--identity-file", bench.file("identity", identity)];
      const { details } = await expect([], args, { home: "ci" });
      assert.match(details.scopes, /^Granted: operator\.read, operator\.write\./);
    });

    await t.step("to a locked build, which finds it in its folder", async () => {
      const { path } = await lockedBuild;
      bench.file("locked/identity", identity);
      bench.file("locked/ca.pem", Deno.readTextFileSync(certificates.caFile));
      await takesTurn({ command: [path], url: null, auth: [] });
      assert.ok(Deno.statSync(join(lock.ledgerDir, "ledger.sqlite")).isFile);
    });

    await t.step("under the platform that it was paired on", async () => {
      const { key, pairing } = parseIdentity(identity.trim());
      const env = { CLAW_ACP_IDENTITY: formatIdentity({ ...key, platform: "windows" }, pairing) };
      await expect(["pairing"], remote, { home: "ci", env });
    });

    await t.step("and a device that has forgotten its scopes settles for them, once", async () => {
      const folder = join(bench.root, "owner/.local/state/claw-acp");
      for (const { name } of Deno.readDirSync(folder)) {
        if (/^device\.\w+\.json$/.test(name)) Deno.removeSync(join(folder, name));
      }
      for (const connections of [2, 1]) {
        const before = front.requests.length;
        const { details } = await expect([], [...remote, ...token], { home: "owner" });
        assert.match(details.scopes, /^Granted: operator\.read, operator\.write\./);
        assert.equal(front.requests.length - before, connections + 1, "The session check makes one of its own.");
      }
    });
  });

  await t.step("passes a reverse proxy that demands a header", async () => {
    using guard = await startReverseProxy(gateway.port, certificates, "X-Edge: open-sesame\r\n");
    const guarded = `wss://127.0.0.1:${guard.port}`;
    const headerFile = bench.file("headers", "\ufeff# the edge\r\nX-Edge: open-sesame\r\n");
    for (const trust of [ca, pin]) {
      const args = ["--url", guarded, ...token, ...trust];
      assert.match((await expect(["credentials"], args)).details.credentials, /HTTP 403.*--header-file/);
      const { output } = await expect(["credentials"], [...args, "-v", "--header", "X-Edge: open-barley"]);
      assert.doesNotMatch(output, /open-barley/);
      await expect([], [...args, "--header-file", headerFile]);
    }
    const remote = { url: guarded, token: gateway.token, tlsFingerprint: pin[1], edgeAuth: { "X-Edge": "${EDGE}" } };
    const file = bench.file("home/.openclaw/openclaw.json", JSON.stringify({ gateway: { mode: "remote", remote } }));
    await takesTurn({ url: null, auth: [], env: { EDGE: "open-sesame" } }).finally(() => Deno.removeSync(file));
  });

  await t.step("goes through HTTPS_PROXY, except to loopback and NO_PROXY", async () => {
    using proxy = await startForwardProxy(front.port, "me:p@ss-word");
    const HTTPS_PROXY = `http://me:p%40ss-word@127.0.0.1:${proxy.port}`;
    const to = (host, trust) => ["--url", `wss://${host}:${front.port}`, ...token, ...trust];
    for (const trust of [ca, pin]) {
      await expect([], to(PROXIED_HOST, trust), { env: { HTTPS_PROXY } });
      assert.match(proxy.requests.splice(0).join(), new RegExp(`^CONNECT ${PROXIED_HOST}:${front.port} `));
      await expect([], to("127.0.0.1", trust), { env: { HTTPS_PROXY } });
      await expect([], to(UNPROXIED_HOST, trust), { env: { HTTPS_PROXY, no_proxy: `other.test, ${UNPROXIED_HOST}` } });
      assert.deepEqual(proxy.requests, []);

      const env = { HTTPS_PROXY: HTTPS_PROXY.replace("p%40ss", "wrong") };
      const { details, output } = await expect(["reachability"], to(PROXIED_HOST, trust), { env });
      assert.match(details.reachability, /through the proxy/);
      assert.doesNotMatch(output, /wrong-word/);
      proxy.requests.length = 0;
    }
    await expect([], ["--url", gateway.url, ...token], { env: { HTTP_PROXY: HTTPS_PROXY, ALL_PROXY: HTTPS_PROXY } });
    assert.deepEqual(proxy.requests, []);
  });

  await t.step("finds a local gateway with a password and its own certificate, with no flags", async () => {
    await gateway.stop("SIGKILL");
    const auth = { mode: "password", password: "correct horse" };
    await gateway.configure({ config: { gateway: { auth, tls: { enabled: true } } } });
    // The harness waits for plain HTTP, which this gateway no longer speaks.
    const waiting = new AbortController();
    const starting = gateway.start(waiting.signal).catch(() => {});
    const local = { home: "local", env: { OPENCLAW_STATE_DIR: join(gateway.home, ".openclaw") } };
    await until(async () => (await doctor([], local)).failed.length === 0, { intervalMs: 1000, timeoutMs: 90_000 })
      .finally(() => waiting.abort());
    await starting;

    const { details } = await expect([], [], local);
    assert.match(details.settings, /password from gateway\.auth\.password .*; pin from .*gateway-cert\.pem/);
    assert.match(
      (await expect(["credentials"], ["--password", "wrong"], local)).details.credentials,
      /refused the password/,
    );
    await expect(["tls"], ["--url", `wss://127.0.0.1:${gateway.port}`], local);
    await takesTurn({ url: null, auth: [], ...local });
  });
}
