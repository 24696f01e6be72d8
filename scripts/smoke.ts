/** `deno task smoke`: tries what differs between systems in a built executable. It needs no gateway and no Node. */
import assert from "node:assert/strict";
import { join } from "node:path";
import { VERSION } from "../src/common/version.ts";
import { typedPath } from "./release/typed_path.ts";
import { runScript } from "./run_script.ts";

const PATIENCE_MS = 60_000;
const HOME_VARIABLES = ["HOME", "USERPROFILE", "APPDATA", "LOCALAPPDATA", "XDG_CONFIG_HOME", "XDG_STATE_HOME"];

/** The executable, as a new user with an empty home folder has it. */
class Trial {
  constructor(readonly executable: string, readonly home: string) {}

  command(args: string[], options: Deno.CommandOptions = {}): Deno.Command {
    const env = Object.fromEntries(HOME_VARIABLES.map((name) => [name, this.home]));
    const signal = AbortSignal.timeout(PATIENCE_MS);
    return new Deno.Command(this.executable, { args, env, signal, cwd: this.home, ...options });
  }

  async output(args: string[], status = 0): Promise<string> {
    const { code, stdout, stderr } = await this.command(args).output();
    assert.equal(code, status, `claw-acp ${args.join(" ")} exited with ${code}:\n${new TextDecoder().decode(stderr)}`);
    return new TextDecoder().decode(stdout);
  }
}

/** Stands where a gateway would, and turns every caller away. */
function closedDoor() {
  let knocks = 0;
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, () => {
    knocks++;
    return new Response(null, { status: 404 });
  });
  return {
    url: `ws://127.0.0.1:${server.addr.port}`,
    wasTried: () => knocks > 0,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}

const CHECKS: Record<string, (trial: Trial) => Promise<void>> = {
  async "gives its version"(trial) {
    assert.equal((await trial.output(["--version"])).split(" ")[1], VERSION);
  },

  async "answers initialize as the ACP registry requires, and exits when its input ends"(trial) {
    await using door = closedDoor();
    await using bridge = trial.command(["--url", door.url], { stdin: "piped", stdout: "piped" }).spawn();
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

  async "reaches the network from its sandbox"(trial) {
    await using door = closedDoor();
    await trial.output(["run", "--url", door.url, "Hello"], 3);
    assert.ok(door.wasTried(), "It never connected.");
  },

  async "opens its ledger"(trial) {
    const threads = await trial.output(["ledger", "list", "--json", "--ledger-dir", join(trial.home, "ledger")]);
    assert.deepEqual(JSON.parse(threads), []);
  },

  async "writes its own path into an editor's settings"(trial) {
    await trial.output(["setup", "acpx", "--write"]);
    const { agents } = JSON.parse(await Deno.readTextFile(join(trial.home, ".acpx", "config.json")));
    assert.equal(await Deno.realPath(agents.claw.argv[0]), await Deno.realPath(trial.executable));
  },
};

await runScript(async () => {
  const [executable, extra] = Deno.args;
  if (!executable || extra) throw new Error("Usage: deno task smoke EXECUTABLE");
  const home = await Deno.makeTempDir({ prefix: "claw-acp-smoke-" });
  try {
    for (const [name, check] of Object.entries(CHECKS)) {
      console.log(`Checking that it ${name}`);
      await check(new Trial(typedPath(executable), home));
    }
    console.log("All is well.");
  } finally {
    await Deno.remove(home, { recursive: true });
  }
});
