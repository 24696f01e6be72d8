/** `deno task demo`: one turn through the built executable and a real gateway, whose model is scripted. */
import { startGateway, Workbench } from "../harness/mod.ts";
import { buildExecutable } from "./build/build_executable.ts";
import { playTurn } from "./demo/turn.ts";
import { runScript } from "./run_script.ts";

async function demo(signal: AbortSignal): Promise<void> {
  await buildExecutable();
  signal.throwIfAborted();
  console.error("Starting an OpenClaw gateway on loopback, with a scripted model.");
  await using gateway = await startGateway({ ask: true, signal });
  console.error(`Gateway ${gateway.version} is ready at ${gateway.url}.\n`);

  await using workbench = new Workbench(gateway);
  const editor = workbench.editor({ args: ["--ledger-dir", workbench.folder("ledger")] });
  signal.addEventListener("abort", () => editor.kill("SIGTERM"));
  await playTurn(editor, workbench.project);
}

const interrupt = new AbortController();
for (const name of ["SIGINT", "SIGTERM"] as const) Deno.addSignalListener(name, () => interrupt.abort());

await runScript(async () => {
  try {
    await demo(interrupt.signal);
  } catch (error) {
    if (!interrupt.signal.aborted) throw error;
  }
  console.error("\nEverything is stopped.");
  Deno.exit(interrupt.signal.aborted ? 130 : 0);
});
