import assert from "node:assert/strict";
import { isSensitiveName } from "../../../src/project/sensitive.ts";

const SENSITIVE = {
  "git's files": [".git", ".git/config", "vendor/lib/.git", "a/.git/hooks/pre-commit", ".GIT/HEAD"],
  "files of variables": [".env", "api/.env.local", "prod.env", ".envrc", ".ENV", ".env~", "example/.env", ".env-prod"],
  "private keys": ["id_rsa", "keys/id_ed25519_work", "tls/server.key", "a.pem", "store.p12"],
  "tools' credentials": [".npmrc", "a/.netrc", "_netrc", ".pypirc", ".docker/config.json", "terraform.tfstate"],
  "folders of secrets": [".ssh", ".ssh/config", "home/.aws/credentials", ".gnupg/a/b", ".openclaw/openclaw.json"],
  "other spellings": ["a\\.git\\config", ".git./config", ".env ", ".env::$DATA", ".g\u200cit/config", ".ſsh/config"],
};

const ORDINARY = {
  "git's neighbours": [".gitignore", ".github/workflows/ci.yml", "a.git/b", ".gitattributes", "git/config"],
  "examples": [".env.example", ".env.local.sample", "example.env", "a/.env.template", "app.sample.env"],
  "source with a like name": ["env.ts", "src/key.ts", "id_rsa.pub", "secrets.ts", ".env/lib/site.py", "a.env.ts", ""],
};

for (const [isSensitive, kinds] of [[true, SENSITIVE], [false, ORDINARY]]) {
  for (const [kind, names] of Object.entries(kinds)) {
    Deno.test(`isSensitiveName() is ${isSensitive} for ${kind}`, () => {
      assert.deepEqual(names.filter((name) => isSensitiveName(name) !== isSensitive), []);
    });
  }
}
