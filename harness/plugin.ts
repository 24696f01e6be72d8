import assert from "node:assert/strict";
import type { Gateway } from "./gateway.ts";
import { userCacheFolder } from "./install/cache.ts";
import { run, type RunResult } from "./run.ts";
import { EXECUTABLE } from "../scripts/project.ts";

/** Runs the built executable as the gateway's owner would on its host. */
export function runOnHost(gateway: Gateway, args: string[], home = gateway.home): Promise<RunResult> {
  const env = { PATH: "/usr/bin:/bin", HOME: home, XDG_CACHE_HOME: userCacheFolder() };
  const connection = ["--url", gateway.url, "--token-file", gateway.tokenFile];
  return run([EXECUTABLE, ...args, ...connection], { cwd: home, env, clearEnv: true });
}

/** Installs claw-acp's own plugin, which works once this returns. Gateway 2026.8.2 restarts for it. */
export async function installPlugin(gateway: Gateway): Promise<RunResult> {
  const result = await runOnHost(gateway, ["plugin", "install"]);
  assert.equal(result.code, 0, `${result.stderr}\n${gateway.log.slice(-3000)}`);
  return result;
}
