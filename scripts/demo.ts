/** `deno task demo`: an editor's turn, a phone's, and a task on a lent project, through the built executable and a real gateway. */
import { startGateway, Workbench } from "../harness/mod.ts";
import { MockTelegram } from "../harness/telegram.ts";
import { buildExecutable } from "./build/build_executable.ts";
import { playProject } from "./demo/project.ts";
import { playThread } from "./demo/thread.ts";
import { runScript } from "./run_script.ts";

async function demo(signal: AbortSignal): Promise<void> {
  await buildExecutable();
  signal.throwIfAborted();
  console.error("Starting an OpenClaw gateway on loopback, with a scripted model and a stand-in for Telegram.");
  await using telegram = new MockTelegram();
  await using gateway = await startGateway({ ...telegram.gatewayOptions, ask: true, signal });
  console.error(`Gateway ${gateway.version} is ready at ${gateway.url}.\n`);

  await using workbench = new Workbench(gateway);
  const editor = workbench.editor({ args: ["--session", "agent:main:main"] });
  signal.addEventListener("abort", () => editor.kill("SIGTERM"));
  await playThread(editor, gateway.workspace, telegram);
  // This comes last: the gateway quotes other sessions to the main one, whose model would play their scripts.
  console.log();
  await playProject(gateway, workbench);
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
