/** Works out settings from flags, variables and files. Nothing here connects anywhere. */
import assert from "node:assert/strict";
import { Buffer } from "node:buffer";
import { userInfo } from "node:os";
import { join } from "node:path";
import * as fc from "fast-check";
import { Flags } from "../../../src/common/flags.ts";
import { checkPlainText, parseAddress, withScheme } from "../../../src/settings/address.ts";
import { CONNECTION_FLAGS, connectionSettings } from "../../../src/settings/connection.ts";
import { userPath } from "../../../src/settings/files.ts";
import { chosenLedger, LEDGER_FLAGS } from "../../../src/settings/ledger.ts";
import { proxyFor } from "../../../src/settings/proxy.ts";
import { isFailure, maskSecrets } from "../../../src/common/errors.ts";
import { DeviceStore } from "../../../src/gateway/link/device_store.ts";
import { formatIdentity } from "../../../src/gateway/link/handed_identity.ts";
import { generateDeviceKey } from "../../../src/gateway/link/identity.ts";
import { secretsOf } from "../../../src/gateway/target.ts";
import { replaceEnvironment } from "../../support/environment.ts";
import { Workbench } from "../../../harness/mod.ts";

const CONFIG = ".openclaw/openclaw.json";
const PIN = "ab".repeat(32);
const FAR = "wss://far.test/";
const KEY = await generateDeviceKey();
const IDENTITY = formatIdentity(KEY, { gateway: "wss://far.test", token: "device-token", scopes: ["operator.read"] });

/** `files` are under the home folder, and `gateway` is short for a configuration with only that. */
async function settingsOf({ args = [], env = {}, files = {}, gateway = undefined, paired = undefined }) {
  await using bench = new Workbench();
  for (const [name, content] of Object.entries({ ...gateway && { [CONFIG]: { gateway } }, ...files })) {
    const path = bench.file(`home/${name}`, typeof content === "string" ? content : JSON.stringify(content));
    if (content instanceof Uint8Array) Deno.writeFileSync(path, content);
  }
  if (paired) {
    const store = new DeviceStore(join(bench.folder("home/.local/state/claw-acp"), "device"), assert.fail);
    store.remember({ gateway: paired, token: "device-token", scopes: [] });
  }
  const before = Deno.cwd();
  Deno.chdir(bench.folder("home/project"));
  using _folder = { [Symbol.dispose]: () => Deno.chdir(before) };
  using _environment = replaceEnvironment({ HOME: bench.home, ...env });
  const { target, net } = await connectionSettings(new Flags(args, CONNECTION_FLAGS, ""));
  return { ...target, net };
}

Deno.test("a profile has no stored address for being named like a member of every object", async () => {
  for (const files of [{}, { ".config/claw-acp/gateways.json": { addresses: { default: FAR } } }]) {
    const { sources } = await settingsOf({ args: ["--profile", "constructor"], files });
    assert.equal(sources.url, "the name of the profile constructor");
  }
});

Deno.test("a login's --local holds for its own gateway only, and an earlier release's file has none", async () => {
  await using bench = new Workbench();
  using _environment = replaceEnvironment({ HOME: bench.home });
  const isLocal = async (...args) => (await connectionSettings(new Flags(args, CONNECTION_FLAGS, ""))).isLocal;
  const store = (more) =>
    bench.file(
      "home/.config/claw-acp/gateways.json",
      JSON.stringify({ addresses: { default: FAR }, trust: {}, ...more }),
    );
  store({});
  assert.equal(await isLocal(), false);
  store({ local: { "wss://far.test": true } });
  const answers = [await isLocal(), await isLocal("--url", FAR), await isLocal("--url", "wss://other.test")];
  assert.deepEqual(answers, [true, true, false]);
});

const variables = { OPENCLAW_GATEWAY_TOKEN: "env-t", OPENCLAW_GATEWAY_PASSWORD: "env-p" };
const auth = { token: "auth-t", password: "auth-p" };
const remote = { url: FAR, token: "remote-t", password: "remote-p" };
const edge = { mode: "remote", remote: { ...remote, tlsFingerprint: `sha256:${PIN}`, edgeAuth: { "X-Edge": "e" } } };
const stored = (token, providers = {}) => ({ [CONFIG]: { gateway: { auth: { token } }, secrets: { providers } } });
const port = (port) => ({ gateway: { port } });
const at = (port) => ({ url: `ws://127.0.0.1:${port}/` });
const nothingStored = { token: undefined, password: undefined, headers: undefined, fingerprint: undefined };

const SERVICE_FILE = ".config/openclaw/gateway.env";
const WORK = ".openclaw-work/openclaw.json";
const vault = { source: "exec", provider: "vault", id: "x" };
const utf16 = (text) => Buffer.from(`\ufeff${text}`, "utf16le");
const latin1 = (text) => Buffer.from(text, "latin1");

const FOUND = [
  ["--profile has its own folder", { args: ["--profile", "work"], ...port(1), files: { [WORK]: port(2) } }, at(2)],
  ["a profile's name gives its port", { args: ["--profile", "work"], ...port(1) }, at(41984)],
  ["--profile default is no profile", { args: ["--profile", "Default"], env: { OPENCLAW_PROFILE: "w" } }, at(18789)],
  ["--profile leaves the profile that the shell is in", {
    args: ["--profile", "work"],
    env: { OPENCLAW_STATE_DIR: "~/.openclaw", OPENCLAW_CONFIG_PATH: `~/${CONFIG}` },
    files: { [CONFIG]: port(1), [WORK]: port(2) },
  }, at(2)],
  ["--profile keeps a state folder that was moved", {
    args: ["--profile", "work"],
    env: { OPENCLAW_STATE_DIR: "~/s" },
    files: { "s/openclaw.json": port(1), [WORK]: port(2) },
  }, at(1)],
  ["OPENCLAW_PROFILE without a folder reads the usual one", { ...port(1), env: { OPENCLAW_PROFILE: "w" } }, at(1)],
  ["--dev has a fixed port", {
    args: ["--dev"],
    files: { ".openclaw-dev/openclaw.json": { gateway: { port: 1, auth } } },
  }, { ...at(19001), ...auth }],
  ["the port variable wins over --dev", { args: ["--dev"], env: { OPENCLAW_GATEWAY_PORT: "2" } }, at(2)],
  ["a port as Compose writes it", { env: { OPENCLAW_GATEWAY_PORT: "0.0.0.0:2" } }, at(2)],
  ["a port after an IPv6 address", { env: { OPENCLAW_GATEWAY_PORT: "[::1]:2" } }, at(2)],
  ["the folder of an old install", { files: { ".clawdbot/clawdbot.json": port(2) } }, at(2)],
  ["the old name in the new folder", { files: { ".openclaw/clawdbot.json": port(2) } }, at(2)],
  ["the new name comes first", { ...port(1), files: { ".clawdbot/clawdbot.json": port(2) } }, at(1)],
  ["gateway.env comes after .env", {
    files: { ...stored("${A}${B}"), ".openclaw/.env": "A=1", [SERVICE_FILE]: "A=2\nB=3" },
  }, { token: "13" }],
  ["a profile has no gateway.env", {
    args: ["--profile", "work"],
    files: { [SERVICE_FILE]: "OPENCLAW_GATEWAY_TOKEN=t" },
  }, { token: undefined }],
  [".env in dotenv's syntax", { files: { ...stored("${T}"), ".openclaw/.env": "oops\nT: t # mine" } }, { token: "t" }],
  [".env moves the configuration", { files: { c: port(2), ".openclaw/.env": "OPENCLAW_CONFIG_PATH=~/c" } }, at(2)],
  ["a folder called .env", { ...port(1), files: { ".openclaw/.env/pyvenv.cfg": "" } }, at(1)],
  ["the project's .env fills a gap in a secret", {
    files: { ...stored("${A}${B}"), ".openclaw/.env": "A=1", "project/.env": "A=2\nB=3\nOPENCLAW_GATEWAY_PORT=4" },
  }, { ...at(18789), token: "13" }],
  ["variables in a mode, a provider and a reference", {
    files: {
      [CONFIG]: {
        env: { vars: { FILE: "${HOME}/s" } },
        gateway: { auth: { mode: "${MODE}", token: "t", password: { source: "file", id: "/${MODE}" } } },
        secrets: { defaults: { file: "f" }, providers: { f: { path: "${FILE}" } }, other: "${UNSET}" },
      },
      s: { password: "p" },
    },
    env: { MODE: "password" },
  }, { token: undefined, password: "p" }],
  ["an unknown auth.mode hides no secret", { gateway: { auth: { ...auth, mode: "token." } } }, auth],
  ["auth.mode none sends none", { gateway: { auth: { ...auth, mode: "none" } } }, nothingStored],
  ["the password behind an identity proxy", { gateway: { auth: { ...auth, mode: "trusted-proxy" }, remote } }, {
    token: undefined,
    password: "auth-p",
  }],
  ["a variable stands in for a vault", { files: stored(vault), env: variables }, { token: "env-t" }],
  ["the password stands in for a vault", { gateway: { auth: { ...auth, token: vault } } }, { password: "auth-p" }],
  ["an identity stands in for a vault", { files: stored(vault), env: { CLAW_ACP_IDENTITY: IDENTITY } }, nothingStored],
  ["a device token stands in for a vault, and another gateway's token does not", {
    gateway: { port: 1, auth: { token: vault }, remote: { token: "remote-t" } },
    paired: "ws://127.0.0.1:1",
  }, nothingStored],
  ["a stray byte in a comment", {
    files: { [CONFIG]: latin1("// café\n{gateway: {auth: {token: '${T}'}}}"), ".openclaw/.env": latin1("# é\nT=t") },
  }, { token: "t" }],
  ["a stray byte in a token file's comment", { args: ["--token-file", "~/t"], files: { t: latin1("# é\nt") } }, {
    token: "t",
  }],
  ["files in UTF-16", {
    files: { [CONFIG]: utf16("{gateway: {auth: {token: '${T}'}}}"), ".openclaw/.env": utf16("T=é\r\n").swap16() },
  }, { token: "é" }],
  ["a token file from PowerShell", { args: ["--token-file", "~/t"], files: { t: utf16("t\r\n") } }, { token: "t" }],
  ["nothing gives the default port", {}, { ...at(18789), token: undefined, net: ["127.0.0.1:18789"] }],
  ["locally, gateway.auth comes first", { gateway: { auth, remote }, env: variables }, auth],
  ["locally, variables come second", { gateway: { remote }, env: variables }, { token: "env-t", password: "env-p" }],
  ["locally, gateway.remote comes last", { gateway: { remote } }, { ...at(18789), token: "remote-t" }],
  ["auth.mode picks the secret", { gateway: { auth: { ...auth, mode: "Password" } } }, {
    token: undefined,
    password: "auth-p",
  }],
  ["remotely, the order differs by secret", { gateway: { mode: "remote", auth, remote }, env: variables }, {
    url: FAR,
    token: "remote-t",
    password: "env-p",
    net: ["far.test:443"],
  }],
  ["remotely, gateway.auth comes last", { gateway: { mode: "remote", auth, remote: { url: FAR } } }, auth],
  ["a flag wins, and hides the other secret", { args: ["--password", "p"], gateway: { auth } }, {
    token: undefined,
    password: "p",
  }],
  ["gateway.remote brings its pin and headers", { gateway: edge }, { fingerprint: PIN, headers: { "x-edge": "e" } }],
  ["--url takes nothing stored", { args: ["--url", "https://b.test"], gateway: edge, env: variables }, {
    url: "wss://b.test/",
    ...nothingStored,
  }],
  ["OPENCLAW_GATEWAY_URL takes only variables", {
    gateway: edge,
    env: { OPENCLAW_GATEWAY_URL: "wss://b.test", OPENCLAW_GATEWAY_TOKEN: "t" },
  }, { ...nothingStored, token: "t" }],
  ["a local gateway gets no edge headers", { gateway: { ...edge, mode: "local" } }, {
    headers: undefined,
    fingerprint: undefined,
  }],
  ["the port variable wins", { ...port(1), env: { OPENCLAW_GATEWAY_PORT: "2" } }, at(2)],
  [
    "a profile has its own folder",
    { files: { ".openclaw-w/openclaw.json": port(3) }, env: { OPENCLAW_PROFILE: "w" } },
    at(3),
  ],
  ["the state folder moves", { files: { "s/openclaw.json": port(4) }, env: { OPENCLAW_STATE_DIR: "~/s" } }, at(4)],
  ["OpenClaw's home moves", { files: { [`h/${CONFIG}`]: port(5) }, env: { OPENCLAW_HOME: "~/h" } }, at(5)],
  ["the configuration moves", { files: { c: port(6) }, env: { OPENCLAW_CONFIG_PATH: "~/c" } }, at(6)],
  ["JSON5 with a BOM and CRLF", { files: { [CONFIG]: "\ufeff// mine\r\n{gateway: {port: 7,},}\r\n" } }, at(7)],
  ["$include merges in order, from the including file's folder", {
    files: {
      [CONFIG]: { gateway: { $include: ["a/one", "two"], port: 8 } },
      ".openclaw/a/one": { port: 1, auth: { $include: "auth" } },
      ".openclaw/a/auth": auth,
      ".openclaw/two": { auth: { token: "second" } },
    },
  }, { ...at(8), token: "second", password: "auth-p" }],
  [".env fills in variables", { files: { ...stored("${T}"), ".openclaw/.env": '\ufeffexport T="a b"\r\n# c\r\n' } }, {
    token: "a b",
  }],
  ["the process wins over .env", { files: { ...stored("$T"), ".openclaw/.env": "T=file" }, env: { T: "own" } }, {
    token: "own",
  }],
  ["$${ stays text", { files: stored("a$${T}") }, { token: "a${T}" }],
  ["an env provider", { files: stored({ source: "env", id: "T" }), env: { T: "t" } }, { token: "t" }],
  ["a JSON file provider", {
    files: {
      ...stored({ source: "file", provider: "f", id: "/a~1b/c" }, { f: { path: "~/s" } }),
      s: { "a/b": { c: "t" } },
    },
  }, { token: "t" }],
  ["a single-value provider", {
    files: {
      ...stored({ source: "file", provider: "f", id: "value" }, { f: { path: "~/s", mode: "singleValue" } }),
      s: "t\n",
    },
  }, { token: "t" }],
  ["a flag stands in for an exec provider", { args: ["--token", "t"], files: stored({ source: "exec", id: "x" }) }, {
    token: "t",
  }],
  ["a token file as Windows saves it", { args: ["--token-file", "~/t"], files: { t: "\ufeff# mine\r\n\r\n t \r\n" } }, {
    token: "t",
  }],
  ["a later header replaces an earlier", {
    args: ["--header", "x-a: 3", "--header-file", "~/h"],
    files: { h: "X-A: 1\r\n\r\n# no\r\nX-B:b: c\r\n" },
  }, { headers: { "x-a": "3", "x-b": "b: c" } }],
  ["a pin as openssl prints it", {
    args: ["--url", FAR, "--tls-fingerprint", `sha256 Fingerprint=${"AB:".repeat(31)}AB`],
  }, { fingerprint: PIN }],
  ["scopes by either name", { args: ["--scopes", "Write, operator.read"] }, {
    scopes: ["operator.read", "operator.write"],
  }],
  ["a proxy joins the grants", { args: ["--url", FAR], env: { https_proxy: "p.test:3128" } }, {
    proxy: "http://p.test:3128/",
    net: ["far.test:443", "p.test:3128"],
  }],
  ["wss:// ignores HTTP_PROXY", { args: ["--url", FAR], env: { HTTP_PROXY: "p.test" } }, { proxy: undefined }],
  ["loopback takes no proxy", { args: ["--url", "wss://[::1]:9"], env: { HTTPS_PROXY: "p.test" } }, {
    net: ["[::1]:9"],
  }],
];
for (const [rule, given, expected] of FOUND) {
  Deno.test(`settings: ${rule}`, async () => {
    const found = await settingsOf(given);
    assert.deepEqual(Object.fromEntries(Object.keys(expected).map((key) => [key, found[key]])), expected);
  });
}

const withFile = (flag, text) => ({ args: ["--url", FAR, flag, "~/f"], files: { f: text } });

const HIDDEN = "__OPENCLAW_REDACTED__";
const REFUSED = [
  [{ args: ["--token", HIDDEN] }, /--token gives __OPENCLAW_REDACTED__.*auth-token --show/],
  [{ env: { OPENCLAW_GATEWAY_PASSWORD: `"${HIDDEN}"` } }, /OPENCLAW_GATEWAY_PASSWORD gives .* to hide a password/],
  [{ files: stored(HIDDEN) }, /gateway.auth.token in .* gives __OPENCLAW_REDACTED__/],
  [{ args: ["--profile", "../hunter2"] }, /--profile is not a profile's name/],
  [{ args: ["--dev", "--profile", "work"] }, /--dev and --profile are both given/],
  [{ files: stored(vault), paired: "wss://far.test" }, /"openclaw gateway auth-token --show".*doctor --token-file/],
  [
    { args: ["--profile", "work"], files: { [WORK]: { gateway: { auth: { password: vault } } } } },
    /"claw-acp --profile work doctor --password-file PATH"/,
  ],
  [
    { gateway: { mode: "remote", remote: { url: "wss://${FAR}" } }, files: { "project/.env": "FAR=hunter2.test" } },
    /needs the variable FAR/,
  ],
  [{ files: { ...stored("${OPENCLAW_T}"), "project/.env": "OPENCLAW_T=t" } }, /needs the variable OPENCLAW_T/],
  [{ files: { [CONFIG]: latin1("{gateway: {auth: {token: 'hunter2é'}}}") } }, /has bytes that are not UTF-8/],
  [withFile("--token-file", latin1("hunter2é")), /not plain text in UTF-8/],
  [withFile("--token-file", Buffer.from("hunter2\r\n", "utf16le")), /UTF-16 with a byte order mark/],
  [{ files: stored({ source: "exec", id: "x" }) }, /gateway\.auth\.token .*"exec".*--token-file/],
  [{ files: stored({ source: "env", id: "" }) }, /gateway\.auth\.token .*"", which no variable/],
  [{ files: stored({ source: "env", id: "A=b" }) }, /gateway\.auth\.token .*"A=b", which no variable/],
  [{ files: stored({ source: "store", id: "x" }) }, /"store".*--token-file/],
  [{ files: stored("${UNSET}") }, /needs the variable UNSET/],
  [{ files: { [CONFIG]: '{\n  token: "hunter2' } }, /not valid JSON5 at line 2/],
  [{ files: { [CONFIG]: { $include: "openclaw.json" } } }, /includes itself/],
  [{ files: { [CONFIG]: { $include: "gone" } } }, /gone: there is no such file/],
  [{ gateway: { auth: { token: 7 } } }, /gateway\.auth\.token has the wrong type/],
  [{ gateway: { mode: "remote." } }, /gateway\.mode is not local or remote/],
  [{ gateway: { mode: " Remote " } }, /no gateway\.remote\.url/],
  [{ gateway: { ...edge, remote: { ...edge.remote, url: "ws://10.0.0.1" } } }, /edgeAuth .* only over TLS/],
  [{ env: { OPENCLAW_GATEWAY_PORT: "1@b.test" } }, /OPENCLAW_GATEWAY_PORT is not a port/],
  [{ args: ["--url", "hunter2"] }, /--url is not a gateway address/],
  [{ args: ["--url", "wss://me:hunter2@far.test"] }, /has a user or a password/],
  [{ args: ["--token", "hunter2", "--token-file", "f"] }, /both given/],
  [withFile("--token-file", " \n"), /is empty/],
  [withFile("--token-file", "hunter2\nhunter2"), /several lines/],
  [withFile("--header-file", "A: b\nhunter2"), /Line 2 of .* is not a header/],
  [withFile("--header-file", "# none"), /holds no header/],
  [{ args: ["--header", "A: hunter2\r\nB: c"] }, /--header is not a header/],
  [{ args: ["--header", "Host: hunter2"] }, /belongs to the WebSocket/],
  [withFile("--ca-file", "hunter2"), /holds no certificate/],
  [withFile("--ca-file", "-----BEGIN CERTIFICATE-----\nAAAA\n-----END CERTIFICATE-----"), /a damaged certificate/],
  [withFile("--identity-file", IDENTITY.slice(0, -9)), /is not an identity/],
  [{ args: ["--url", FAR, "--tls-fingerprint", "hunter2"] }, /not a SHA-256 fingerprint/],
  [{ args: ["--tls-fingerprint", PIN] }, /ws:\/\/ address has no certificate/],
  [{ args: ["--url", FAR], env: { HTTPS_PROXY: "*.test" } }, /HTTPS_PROXY is not the address of/],
  [{ args: ["--scopes", "raed"] }, /Did you mean read\?/],
  [{ args: ["--url", FAR], env: { HTTPS_PROXY: "ftp://me:hunter2@p.test" } }, /HTTPS_PROXY is not the address/],
];
for (const [given, message] of REFUSED) {
  Deno.test(`settings are refused with ${message}`, async () => {
    await assert.rejects(settingsOf(given), { kind: "usage", message });
    await assert.rejects(settingsOf(given), ({ message }) => !message.includes("hunter2"));
  });
}

Deno.test("a header from a file is a secret whatever it looks like, and an ordinary one from a flag is none", async () => {
  const path = Deno.makeTempFileSync();
  Deno.writeTextFileSync(path, "X-Edge: sesame\n");
  const target = await settingsOf({ args: ["--url", FAR, "--header-file", path, "--header", "X-Team: platform"] })
    .finally(() => Deno.removeSync(path));
  assert.equal(maskSecrets("sesame platform", secretsOf(target)), "*** platform");
});

Deno.test("secrets in headers, queries, proxies and identities are masked", async () => {
  const target = await settingsOf({
    args: ["--url", `${FAR}?key=in%2Fquery`, "--header", "Authorization: Bearer in-header", "--token", "in-head"],
    env: { HTTPS_PROXY: "http://me:in%40proxy@p.test", CLAW_ACP_IDENTITY: IDENTITY },
  });
  for (const secret of ["in/query", "in%2Fquery", "in-header", "in@proxy", "device-token", KEY.privateKey, IDENTITY]) {
    assert.equal(maskSecrets(`<${secret}>`, secretsOf(target)), "<***>");
  }
});

Deno.test("an address without a scheme has TLS, unless it is a port of this machine", () => {
  const hrefs = ["localhost:28789", "[::1]:1", "192.168.1.5:18789", "a.test:8443", "httpd.test"]
    .map((text) => parseAddress(text, "--url").href);
  const expected = "ws://localhost:28789/ ws://[::1]:1/ wss://192.168.1.5:18789/ wss://a.test:8443/ wss://httpd.test/";
  assert.equal(hrefs.join(" "), expected);
});

Deno.test("plain ws:// goes only to private hosts, unless that is waived", () => {
  const check = (host, waived = false) => checkPlainText(parseAddress(`http://${host}`, "--url"), waived);
  const local = "localhost 127.9.9.9 [::1] 10.1.2.3 172.31.0.1 192.168.1.1 100.64.0.1 [fd00::1] Mac.LOCAL a.b.ts.net";
  for (const host of local.split(" ")) assert.doesNotThrow(() => check(host), host);
  const distant = "a.test 172.32.0.1 100.128.0.1 [2001:db8::1] 10.0.0.1.a.test localhost.a.test evilts.net [fd::1]";
  for (const host of distant.split(" ")) {
    assert.throws(() => check(host), /plain text/, host);
    assert.doesNotThrow(() => check(host, true), host);
  }
});

Deno.test("NO_PROXY covers names, their subdomains, ports and subnets", () => {
  const CASES = [
    ["a.b.test", "*", true],
    ["a.b.test", "x, B.test", true],
    ["a.b.test", ".b.test", true],
    ["a.b.test", "*.b.test", true],
    ["ab.test", "b.test", false],
    ["b.test", "b.test:443", true],
    ["b.test:8443", "b.test:443", false],
    ["10.1.2.3", "10.0.0.0/8", true],
    ["11.1.2.3", "10.0.0.0/8,2.3,10.0.0.0/99", false],
    ["[fd00::1]", "fd00::1", true],
    ["[fd00::1]", "[fd00::1]:443", true],
    ["[fd00::1]", "fd00::/8", true],
  ];
  for (const [host, list, direct] of CASES) {
    const proxy = proxyFor(new URL(`wss://${host}`), { value: "p.test", source: "" }, list);
    assert.equal(proxy === undefined, direct, `${host} with ${list}`);
  }
});

Deno.test("~ is the home folder, even with no HOME", () => {
  const { homedir } = userInfo();
  using _environment = replaceEnvironment({});
  assert.equal(userPath("~/a"), join(homedir, "a"));
  assert.equal(userPath("~a"), join(Deno.cwd(), "~a"));
});

Deno.test("the ledger directory comes from the flag, the variable, or the state folder", () => {
  const chosen = (args, env) => {
    using _environment = replaceEnvironment({ HOME: "/h", ...env });
    return chosenLedger(new Flags(args, LEDGER_FLAGS, "")).value;
  };
  assert.equal(chosen(["--ledger-dir", "/f"], { CLAW_ACP_LEDGER_DIR: "/v" }), "/f");
  assert.equal(chosen([], { CLAW_ACP_LEDGER_DIR: "/v", XDG_STATE_HOME: "/x" }), "/v");
  assert.equal(chosen([], { XDG_STATE_HOME: "/x" }), join("/x/claw-acp"));
  assert.equal(chosen([], { XDG_STATE_HOME: "relative" }), join("/h/.local/state/claw-acp"));
});

Deno.test("any input gives usable settings or a usage failure", async () => {
  const text = fc.oneof(
    fc.string(),
    fc.string({ unit: "grapheme" }),
    fc.constantFrom(FAR, "ws://[::1]", "remote", "A: b", PIN, "read", "${A}", "~", "~/f", "__proto__", "%", IDENTITY),
  );
  const reference = fc.record({ source: fc.constantFrom("env", "file", "exec"), provider: text, id: text });
  // One bad value ends the lookup, so most are good and the later ones get their turn.
  const mostly = (...good) =>
    fc.oneof({ arbitrary: fc.constantFrom(...good), weight: 12 }, text, reference, fc.jsonValue({ maxDepth: 1 }));
  const some = (fields) => fc.record(fields, { requiredKeys: [] });
  const gateway = some({
    mode: mostly("local", "remote"),
    port: mostly(1, "80"),
    auth: some({ token: mostly("t") }),
    remote: some({ url: mostly(FAR), tlsFingerprint: mostly(PIN), edgeAuth: some({ "X-A": mostly("a") }) }),
  });
  const flags = Object.entries(CONNECTION_FLAGS).filter(([, flag]) => flag.value).map(([name]) => name);
  const flag = fc.tuple(fc.constantFrom(...flags), text)
    .map(([name, value]) => `--${name}=${name.endsWith("-file") ? "~/f" : value}`);
  const env = some({
    HTTPS_PROXY: text,
    NO_PROXY: text,
    OPENCLAW_GATEWAY_URL: fc.oneof(fc.constant(""), fc.constant(FAR), text),
  });
  const given = fc.record({
    args: fc.oneof(fc.constant([]), fc.array(flag, { maxLength: 2 })),
    gateway,
    env,
    files: fc.record({ f: text }),
  });
  let accepted = 0;
  await fc.assert(
    fc.asyncProperty(given, async (input) => {
      const found = await settingsOf(input).catch((error) => assert.ok(isFailure(error, "usage"), error));
      if (!found) return;
      accepted++;
      assert.match(found.url, /^wss?:\/\//);
      for (const grant of found.net) assert.match(grant, /^[\w.:[\]-]+:\d+$/);
      assert.ok(secretsOf(found).every(Boolean));
    }),
    { seed: 5, numRuns: 600 },
  );
  assert.ok(accepted > 50, `Only ${accepted} inputs were accepted.`);
});

Deno.test("a placeholder is left out where the device's own token will do", async () => {
  const { token } = await settingsOf({ args: ["--url", FAR, "--token", HIDDEN], paired: "wss://far.test" });
  assert.equal(token, undefined);
});

Deno.test("HOST:PORT means TLS, and may do without only at a loopback or private address", () => {
  for (const host of "localhost 127.0.0.1 [::1] 10.1.2.3 172.16.0.1 192.168.1.1 100.64.0.1 [fd00::1]".split(" ")) {
    assert.deepEqual(withScheme(`${host}:80`), { first: `wss://${host}:80`, plain: `ws://${host}:80` });
  }
  const others = "a.test:80 172.32.0.1:80 010.0.0.1:80 [2001:db8::1]:80 10.0.0.1.a.test:80 a.ts.net:8443 a.local:80";
  for (const typed of [...others.split(" "), "10.0.0.1", "10.0.0.1:443"]) {
    assert.deepEqual(withScheme(typed), { first: `wss://${typed}` });
  }
  for (const typed of ["wss://10.0.0.1:80", "ws://10.0.0.1:80", "hunter2", "hunter:2", "10.0.0.1:80@a.test"]) {
    assert.deepEqual(withScheme(typed), { first: typed });
  }
});
