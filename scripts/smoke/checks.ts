/** What the smoke test asks of an executable. Each name follows "it". */
import assert from "node:assert/strict";
import { join } from "node:path";
import { VERSION } from "../../src/common/version.ts";
import { selfSignedCertificate } from "./certificate.ts";
import { ANSWER, StandInGateway } from "./gateway.ts";
import type { ToolCall } from "../../harness/hosted_plugin.ts";
import type { Trial } from "./trial.ts";

const PROMPT = "Say héllo";
const UNREACHABLE = 3;

async function completeTurn(trial: Trial, gateway: StandInGateway, ...flags: string[]): Promise<void> {
  const { stdout } = await trial.run(["run", ...gateway.flags, ...flags, PROMPT]);
  assert.equal(stdout.trimEnd(), ANSWER);
  assert.deepEqual(gateway.prompts.map((prompt) => prompt.slice(-PROMPT.length)), [PROMPT]);
}

/** Gives what the model read of the calls, all of which must succeed. */
async function completeLocalTurn(trial: Trial, ...calls: ToolCall[]): Promise<string> {
  await using gateway = new StandInGateway({ calls });
  await completeTurn(trial, gateway, "--local", "--approve", "all");
  return gateway.answers.flatMap((answer) => "error" in answer ? assert.fail(answer.error) : answer.result.content)
    .map((block) => block.type === "text" ? block.text : "").join("\n");
}

export const CHECKS: Record<string, (trial: Trial) => Promise<void>> = {
  async "gives its version"(trial) {
    assert.equal((await trial.run(["--version"])).stdout.split(" ")[1], VERSION);
  },

  async "answers initialize as the ACP registry requires, and exits when its input ends"(trial) {
    await using gateway = new StandInGateway();
    await using bridge = trial.command(["--url", gateway.url], { stdin: "piped", stdout: "piped" }).spawn();
    const input = bridge.stdin.getWriter();
    const request = { jsonrpc: "2.0", id: 1, method: "initialize", params: { protocolVersion: 1 } };
    await input.write(new TextEncoder().encode(`${JSON.stringify(request)}\n`));
    let answer = "";
    for await (const text of bridge.stdout.pipeThrough(new TextDecoderStream())) {
      if ((answer += text).includes("\n")) break;
    }
    await input.close();
    const { agentInfo, authMethods } = JSON.parse(answer).result;
    assert.equal(agentInfo.version, VERSION);
    assert.ok(authMethods.length > 0, "It offers no auth method.");
    assert.equal((await bridge.status).code, 0);
  },

  async "signs its handshake, completes a turn, and keeps the thread in its ledger"(trial) {
    await using gateway = new StandInGateway();
    const ledger = ["--ledger-dir", join(trial.home, "ledger")];
    await completeTurn(trial, gateway, ...ledger);
    assert.equal(JSON.parse((await trial.run(["ledger", "list", "--json", ...ledger])).stdout).length, 1);
  },

  async "edits a local file"(trial) {
    const path = "notés.txt";
    await Deno.writeTextFile(join(trial.project, path), "one\r\ntwo\r\n");
    await completeLocalTurn(
      trial,
      { name: "project_read", args: { path } },
      { name: "project_edit", args: { path, old_text: "two", new_text: "three" } },
    );
    assert.equal(await Deno.readTextFile(join(trial.project, path)), "one\r\nthree\r\n");
  },

  async "runs a local command"(trial) {
    // Every system's shell reads this alike.
    const command = "echo written> made.txt && echo printed";
    assert.match(await completeLocalTurn(trial, { name: "project_run", args: { command } }), /^printed\s*$/m);
    assert.equal((await Deno.readTextFile(join(trial.project, "made.txt"))).trim(), "written");
  },

  async "completes a turn over TLS with a pinned certificate"(trial) {
    const tls = await selfSignedCertificate();
    await using gateway = new StandInGateway({ tls });
    await completeTurn(trial, gateway, "--tls-fingerprint", tls.fingerprint);
  },

  async "sends nothing to a certificate other than the pinned one"(trial) {
    const [tls, pinned] = [await selfSignedCertificate(), await selfSignedCertificate()];
    await using gateway = new StandInGateway({ tls });
    const args = ["run", ...gateway.flags, "--tls-fingerprint", pinned.fingerprint, PROMPT];
    const { stderr } = await trial.run(args, UNREACHABLE);
    assert.ok(stderr.includes(tls.fingerprint), `It does not name the certificate that it was shown:\n${stderr}`);
    assert.equal(gateway.requests, 0);
  },

  async "writes its own path into an editor's settings"(trial) {
    await trial.run(["setup", "acpx", "--write"]);
    const { agents } = JSON.parse(await Deno.readTextFile(join(trial.home, ".acpx", "config.json")));
    assert.equal(await Deno.realPath(agents.claw.argv[0]), await Deno.realPath(trial.executable));
  },
};
