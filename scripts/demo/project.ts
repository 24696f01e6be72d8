import { type Gateway, script, type Workbench } from "../../harness/mod.ts";
import { installPlugin } from "../../harness/plugin.ts";
import { Transcript } from "./transcript.ts";

const TASK = "Fix the failing test";
const TEST =
  '. ./tax.sh\n[ "$(with_tax 100)" = 120 ] && echo passed || { echo "expected 120, got $(with_tax 100)"; exit 1; }\n';

const call = (name: string, args: Record<string, unknown>) => ({ tools: [{ name: `project_${name}`, args }] });

/** Has the gateway's agent mend a project that only `run --local` gives it, and shows what the terminal gets. */
export async function playProject(gateway: Gateway, workbench: Workbench): Promise<void> {
  workbench.file("project/tax.sh", "with_tax() { echo $(($1 - $1 / 5)); }\n");
  workbench.file("project/test.sh", TEST);
  const modelScript = script(
    call("run", { command: "sh test.sh" }),
    call("search", { pattern: "with_tax\\(" }),
    call("edit", { path: "tax.sh", old_text: "$1 - $1", new_text: "$1 + $1" }),
    call("run", { command: "sh test.sh" }),
    { text: "The tax was subtracted instead of added. The test passes now." },
  );
  const transcript = new Transcript();
  transcript.line("server $", "claw-acp plugin install", "bold");
  transcript.line("", (await installPlugin(gateway)).stdout, "dim");
  transcript.line("laptop $", `claw-acp run --local --approve all "${TASK}"`, "bold");
  const connection = ["--url", gateway.url, "--token-file", gateway.tokenFile];
  const { code, stdout, stderr } = await workbench.run(
    ["run", ...connection, "--local", "--approve", "all", `${TASK} ${modelScript}`],
  );
  if (code !== 0) throw new Error(stderr);
  transcript.line("", stderr + stdout);
}
