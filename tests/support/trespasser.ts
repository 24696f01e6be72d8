/**
 * A program that ignores claw-acp's own checks, so that only the runtime can stop it. It tries the folder and the
 * loopback port in its arguments from its main thread, from a worker with `grants`, and after giving up its permissions.
 */
import { revokeOwnPermissions, serveJob, startWorker } from "../../src/sandbox/workers.ts";

async function allowed({ folder, port }): Promise<string[]> {
  const attempts = {
    read: () => Deno.readTextFile(`${folder}/file`),
    write: () => Deno.writeTextFile(`${folder}/file`, ""),
    net: async () => (await Deno.connect({ hostname: "127.0.0.1", port })).close(),
    run: () => new Deno.Command(Deno.execPath(), { args: ["--version"] }).output(),
    env: () => Deno.env.get("HOME"),
  };
  const names = [];
  for (const [name, attempt] of Object.entries(attempts)) {
    try {
      await attempt();
      names.push(name);
    } catch (error) {
      if (!(error instanceof Deno.errors.NotCapable)) throw error;
    }
  }
  return names;
}

if ("postMessage" in globalThis) serveJob(allowed);
else {
  const { grants, ...aim } = JSON.parse(Deno.args[0]);
  const main = await allowed(aim);
  const started = startWorker(import.meta.url, grants, aim);
  await started.loaded;
  revokeOwnPermissions();
  console.log(JSON.stringify({ main, worker: await started.result, mainAfter: await allowed(aim) }));
  Deno.exit();
}
