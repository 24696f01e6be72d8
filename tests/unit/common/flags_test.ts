import assert from "node:assert/strict";
import { Flags } from "../../../src/common/flags.ts";

Deno.test("Flags reads aliases, repeats, choices and a greedy flag", () => {
  const table = {
    url: { value: "URL", aliases: ["gateway-url"] },
    mode: { value: "MODE", choices: ["off"] },
    verbose: { short: "v" },
    rest: { value: "ARGS", greedy: true },
  };
  const flags = new Flags("--url a word --gateway-url=b -v --mode OFF --rest -x --url c".split(" "), table, "");
  assert.deepEqual(
    [
      flags.all("url"),
      flags.text("url"),
      flags.has("verbose"),
      flags.text("mode"),
      flags.all("rest"),
      flags.positionals,
    ],
    [["a", "b"], "b", true, "off", ["-x", "--url", "c"], ["word"]],
  );
});
