/** `claw-acp client` beside `openclaw tui`, taking turns in a pseudo-terminal on one real gateway. */
import { openClawEnv } from "../../harness/gateway_config.ts";
import { userCacheFolder } from "../../harness/install/cache.ts";
import { type Gateway, script, Workbench } from "../../harness/mod.ts";
import { PseudoTerminal } from "../../harness/pseudo_terminal.ts";
import type { Command } from "../../harness/run.ts";
import { EXECUTABLE } from "../project.ts";
import { peakMemoryMb } from "./process_usage.ts";
import { sideBySide } from "./side_by_side.ts";

const MEASURES = [
  { name: "prompt", title: "Start to a usable prompt", unit: "ms" },
  { name: "memory", title: "Peak memory after a turn", unit: "MB" },
] as const;

/** Both draw their editor first. A prompt is usable once the status line says that it can be sent. */
const CONNECTED = /\bconnected\b/;

export async function compareTerminals(gateway: Gateway): Promise<string[][]> {
  await using workbench = new Workbench();
  const token = Deno.readTextFileSync(gateway.tokenFile).trim();

  async function sampleOf(command: Command, home: string) {
    const env = { ...openClawEnv(gateway.openclaw[0], workbench.folder(home)), XDG_CACHE_HOME: userCacheFolder() };
    const flags = ["--url", gateway.url, "--token", token, "--session", `bench-${crypto.randomUUID()}`];
    const start = performance.now();
    await using terminal = new PseudoTerminal([...command, ...flags], { cwd: workbench.project, env });
    await terminal.shows(CONNECTED);
    const prompt = performance.now() - start;
    const message = script({ text: "Hello there." });
    await terminal.paste(message);
    await terminal.shows(message);
    await terminal.type("\r");
    await terminal.shows("Hello there.");
    return { prompt, memory: peakMemoryMb(terminal.pid) };
  }

  return await sideBySide(MEASURES, {
    heading: ["`claw-acp client`", `\`openclaw tui\` ${gateway.version}`],
    ours: () => sampleOf([EXECUTABLE, "client"], "ours"),
    theirs: () => sampleOf([...gateway.openclaw, "tui"], "theirs"),
  });
}
