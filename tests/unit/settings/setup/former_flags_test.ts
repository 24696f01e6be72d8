import assert from "node:assert/strict";
import { wordedFlags } from "../../../../src/settings/setup/former_flags.ts";
import { argumentsIn } from "../../../../src/settings/setup/settings_text.ts";

const CASES = [
  [{ args: ["acp", "-v", "--session-label", "a b", "--agent=work"] }, '-v --session-label "a b" --agent work'],
  [{ args: ["--token", "--secret", "--gateway-password=secret"] }, "--token [hidden] --gateway-password [hidden]"],
  [{ args: ["--header", "Key: secret", "--token-file", "/t"] }, "--header [hidden] --token-file /t"],
  [{ args: ["--url", "wss://me:secret@host/p?secret#secret"] }, "--url wss://[hidden]@host/p?[hidden]"],
  [{ args: ["--url", "me:secret@host"] }, "--url [hidden]"],
  [{ args: ["--key", "--secret", "--odd", "--mcp", "-psecret", 7] }, "--key [hidden] --odd --mcp [hidden] [hidden]"],
  [{ argv: ["env", "TOKEN=secret", "claw-acp", "--mcp"] }, "[hidden] [hidden] --mcp"],
  [{ command: "openclaw acp --password 'a --agent secret' --mcp" }, "--password [hidden] --mcp"],
];
for (const [entry, words] of CASES) {
  Deno.test(`the flags of ${JSON.stringify(entry)} are worded without a secret`, () => {
    assert.equal(wordedFlags(argumentsIn(JSON.stringify({ s: { n: entry } }), { section: "s", name: "n" })), words);
  });
}
