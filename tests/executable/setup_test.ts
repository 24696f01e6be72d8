/** `claw-acp setup`, through the built executable. None of it needs a gateway. */
import assert from "node:assert/strict";
import { join, relative } from "node:path";
import { EXECUTABLE } from "../../scripts/project.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { freePort, Workbench } from "../../harness/mod.ts";
import { runOrThrow } from "../../harness/run.ts";

const ZED = "home/.config/zed/settings.json";
const readJson = (path: string) => JSON.parse(Deno.readTextFileSync(path));
const namesIn = (folder: string) => Array.from(Deno.readDirSync(folder), ({ name }) => name);

const JSON_EDITORS = {
  zed: {
    file: ".config/zed/settings.json",
    settings: { agent_servers: { OpenClaw: { type: "custom", command: EXECUTABLE, args: ["--agent", 'a "b" \\'] } } },
  },
  vscode: {
    file: ".config/Code/User/settings.json",
    settings: { "acp.agents": { OpenClaw: { command: EXECUTABLE, args: ["--agent", 'a "b" \\'] } } },
  },
  jetbrains: {
    file: ".jetbrains/acp.json",
    settings: { agent_servers: { OpenClaw: { command: EXECUTABLE, args: ["--agent", 'a "b" \\'] } } },
  },
  acpx: { file: ".acpx/config.json", settings: { agents: { claw: { argv: [EXECUTABLE, "--agent", 'a "b" \\'] } } } },
};
for (const [editor, { file, settings }] of Object.entries(JSON_EDITORS)) {
  Deno.test(`setup ${editor} prints its settings, writes them when asked, and then leaves them alone`, async () => {
    await using bench = new Workbench();
    const [args, path] = [["setup", editor, "--agent", 'a "b" \\'], join(bench.home, file)];

    const printed = await bench.run(args);
    assert.deepEqual(JSON.parse(printed.stdout), settings);
    assert.ok(printed.stderr.includes(path));
    assert.deepEqual(namesIn(bench.home), []);

    assert.equal((await bench.run([...args, "--write"])).code, 0);
    assert.deepEqual(readJson(path), settings);

    const { ino } = Deno.statSync(path);
    assert.match((await bench.run([...args, "--write"])).stdout, /is up to date/);
    assert.equal(Deno.statSync(path).ino, ino);
  });
}

const SNIPPETS = {
  neovim: `{ "${EXECUTABLE}", "--session-label", "é \\"a\\" \\\\ \\0101\\027\\194\\155" }`,
  emacs: `'("--session-label" "é \\"a\\" \\\\ \\u000a1\\u001b\\u009b")`,
};
for (const [editor, expected] of Object.entries(SNIPPETS)) {
  Deno.test(`setup ${editor} quotes values for its language`, async () => {
    await using bench = new Workbench();
    const { stdout } = await bench.run(["setup", editor, "--session-label", 'é "a" \\ \n1\x1b\x9b']);
    assert.ok(stdout.includes(expected) && stdout.includes(`"${EXECUTABLE}"`), stdout);
  });
}

Deno.test("setup stores arguments that start the bridge from another folder", async () => {
  await using bench = new Workbench();
  const [url, token] = [`ws://127.0.0.1:${freePort()}`, bench.file("home/token", "hunter2hunter2")];
  const flags = [`--gateway-url=${url}#token=hunter2`, "--token-file", "~/token", "--ledger-dir", "../state", "-v"];
  const { stdout } = await bench.run(["setup", "acpx", ...flags, "--session-label=--odd"]);

  const { argv } = JSON.parse(stdout).agents.claw;
  const stored = ["--url", url, "--token-file", token, "--ledger-dir", join(bench.root, "state"), "--verbose"];
  assert.deepEqual(argv, [EXECUTABLE, ...stored, "--session-label=--odd"]);
  assert.equal((await bench.editor({ command: argv }).initialize()).agentInfo?.name, "claw-acp");
});

Deno.test("setup gives the absolute path of an executable that was started by a relative one", async () => {
  await using bench = new Workbench();
  const shell = ["/bin/sh", "-c", '"$0" setup acpx', relative(bench.project, EXECUTABLE)] as const;
  const stdout = await runOrThrow(shell, { cwd: bench.project, env: { XDG_CACHE_HOME: userCacheFolder() } });
  assert.deepEqual(JSON.parse(stdout).agents.claw.argv, [Deno.realPathSync(EXECUTABLE)]);
});

const REFUSALS: [args: string[], message: RegExp][] = [
  [["zed", "--token", "hunter2"], /--token-file/],
  [["zed", "--gateway-token=hunter2"], /--token-file/],
  [["acpx", "--password", "hunter2"], /--password-file/],
  [["jetbrains", "--header", "X-Key: hunter2"], /--header-file/],
  [["zed", "--url", "wss://gateway.invalid/?key=hunter2"], /query.*--token-file/],
  [["zed", "--url", "wss://me:hunter2@gateway.invalid"], /--password-file/],
  [["zed", "--url", "hunter2"], /not a gateway address/],
  [["zed", "--url", "ws://gateway.invalid"], /plain text/],
  [["zed", "--reconnect-grace", "soon"], /takes a number/],
  [["zed", "--scopes", "everything"], /--scopes/],
  [["zed", "--tls-fingerprint", "abc"], /--tls-fingerprint/],
  [["zed", "--name", "a\nb"], /--name cannot/],
  [["neovim"], /Leave out --write/],
  [["jetbrain"], /Did you mean jetbrains\?/],
  [["constructor"], /Use one of: zed, /],
  [[], /needs an editor's name/],
];
for (const [args, message] of REFUSALS) {
  Deno.test(`setup refuses: ${[...args, "--write"].join(" ")}`, async () => {
    await using bench = new Workbench();
    const { code, stdout, stderr } = await bench.run(["setup", ...args, "--write"]);
    assert.deepEqual({ code, stdout, written: namesIn(bench.home) }, { code: 2, stdout: "", written: [] });
    assert.match(stderr, message);
    assert.doesNotMatch(stderr, /hunter2/);
  });
}

Deno.test("setup --write keeps a link, and the mode, BOM, line ends and comments of the file behind it", async () => {
  await using bench = new Workbench();
  const real = bench.file("dotfiles/zed.json", '\uFEFF// Mine\r\n{\r\n  "vim_mode": true, // Yes\r\n}\r\n');
  const link = join(bench.folder("home/.config/zed"), "settings.json");
  Deno.chmodSync(real, 0o664);
  Deno.symlinkSync(real, link);

  assert.equal((await bench.run(["setup", "zed", "--write"])).code, 0);
  assert.equal(Deno.readLinkSync(link), real);
  assert.equal(Deno.statSync(real).mode! & 0o777, 0o664);
  assert.deepEqual(namesIn(bench.folder("dotfiles")), ["zed.json"]);
  const text = new TextDecoder("utf-8", { ignoreBOM: true }).decode(Deno.readFileSync(real));
  assert.match(text, /^\uFEFF\/\/ Mine\r\n.*"OpenClaw".*\r\n {2}"vim_mode": true, \/\/ Yes\r\n}\r\n$/s);
  assert.doesNotMatch(text, /(?<!\r)\n/);
});

Deno.test("setup --write creates the file that a link leads to", async () => {
  await using bench = new Workbench();
  const link = join(bench.folder("home/.acpx"), "config.json");
  Deno.symlinkSync("../../dotfiles/acpx.json", link);
  assert.equal((await bench.run(["setup", "acpx", "--write"])).code, 0);
  assert.ok(Deno.lstatSync(link).isSymlink);
  assert.deepEqual(readJson(join(bench.root, "dotfiles/acpx.json")), { agents: { claw: { argv: [EXECUTABLE] } } });
});

const UNUSABLE_FILES: [what: string, bytes: Uint8Array, message: RegExp][] = [
  ["a missing comma", new TextEncoder().encode('{\n"key": "hunter2"\n"b": 1}'), /line 3 .*comma expected/],
  ["UTF-16", Uint8Array.of(0xff, 0xfe, 0x7b, 0, 0x7d, 0), /not UTF-8/],
];
for (const [what, bytes, message] of UNUSABLE_FILES) {
  Deno.test(`setup --write leaves a file with ${what} untouched`, async () => {
    await using bench = new Workbench();
    const path = bench.file(ZED, "");
    Deno.writeFileSync(path, bytes);
    const { code, stderr } = await bench.run(["setup", "zed", "--write"]);
    assert.equal(code, 1);
    assert.match(stderr, message);
    assert.ok(stderr.includes(path) && !stderr.includes("hunter2"));
    assert.deepEqual(Deno.readFileSync(path), bytes);
    assert.deepEqual(namesIn(join(path, "..")), ["settings.json"]);
  });
}

Deno.test("setup --name adds an entry, and --write tells of the flags that it replaces", async () => {
  await using bench = new Workbench();
  const OpenClaw = { type: "custom", command: EXECUTABLE, args: ["--agent", "home", "--token", "hunter2"] };
  const path = bench.file(ZED, `\uFEFF${JSON.stringify({ agent_servers: { OpenClaw } })}`);

  const added = await bench.run(["setup", "zed", "--name", "Claw (work)", "--agent", "work", "--write"]);
  assert.doesNotMatch(added.stdout, /Before/);
  assert.match(added.stderr, /a new Claw \(work\) thread/);
  const { agent_servers } = JSON.parse(Deno.readTextFileSync(path).trim());
  assert.deepEqual(agent_servers, { OpenClaw, "Claw (work)": { ...OpenClaw, args: ["--agent", "work"] } });

  const { stdout } = await bench.run(["setup", "zed", "--write"]);
  assert.match(stdout, /flags\.\n {2}Before: --agent home --token \[hidden\]\n {2}Now: +none\n/);
});

Deno.test("setup --name gives a snippet that stands beside the usual one", async () => {
  await using bench = new Workbench();
  const neovim = await bench.run(["setup", "neovim", "--name", "Büro 2"]);
  assert.match(neovim.stdout, /\["claw_büro_2"\] = function.*formatted_name = "Büro 2"/s);
  assert.doesNotMatch(neovim.stdout, /interactions/);
  assert.match(neovim.stderr, /adapter=claw_büro_2/);
  const emacs = await bench.run(["setup", "emacs", "--name", "Work"]);
  assert.match(emacs.stdout, /restore-verbosity 'full.*:identifier 'claw_work\s+:mode-line-name "Work"/s);
});
