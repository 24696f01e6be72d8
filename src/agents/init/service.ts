/** Installs `agents serve` as a service of this user. */
import { existsSync } from "node:fs";
import { dirname } from "node:path";
import { Failure, fileFaultOf, sentence } from "../../common/errors.ts";
import { configHome, homeFolder, variable } from "../../settings/files.ts";
import { say } from "../../settings/login/questions.ts";
import { isInstalled } from "../config/programs.ts";
import { GATEWAY_VARIABLES } from "../../settings/openclaw_home.ts";
import { launchdService, type Service, systemdService } from "./service_text.ts";

/** They find the agents and the gateway. No other variable goes into a service, since any may hold a secret. */
const VARIABLES = ["PATH", ...GATEWAY_VARIABLES];

/** Undefined on a system that has neither systemd nor launchd. */
export function serviceFor(name: string, argv: string[], stateFolder: string): (() => Service) | undefined {
  const describe = Deno.build.os === "darwin" ? launchdService : isInstalled("systemctl") ? systemdService : undefined;
  const environment = Object.fromEntries(VARIABLES.flatMap((name) => variable(name) ? [[name, variable(name)!]] : []));
  const folders = { home: homeFolder(), configHome: configHome(), stateFolder };
  return describe && (() => describe({ name, argv, environment, ...folders, uid: Deno.uid()! }));
}

export async function installService({ path, text, commands, advice }: Service): Promise<void> {
  if (existsSync(path)) {
    if (Deno.readTextFileSync(path) !== text) say(`Kept ${path}, which differs. Delete it to have it written anew.`);
  } else {
    createFile(path, text);
    say(`Wrote ${path}.`);
  }
  for (const [program = "", ...args] of commands) {
    const { success, stderr } = await new Deno.Command(program, { args, stdin: "null" }).output();
    if (success) continue;
    const reason = `"${[program, ...args].join(" ")}" failed: ${sentence(new TextDecoder().decode(stderr).trim())}`;
    throw new Failure("failed", reason, "Put that right and run this again, or leave the service out.");
  }
  say(`The service is started. It lacks this shell's variables, such as API keys.\n${advice}`);
}

/** Never replaces one. */
export function createFile(path: string, text: string): void {
  try {
    Deno.mkdirSync(dirname(path), { recursive: true });
    Deno.writeTextFileSync(path, text, { createNew: true, mode: 0o600 });
  } catch (error) {
    throw new Failure("failed", `Cannot write ${path}: ${fileFaultOf(error)}.`, "Check its folder, then try again.");
  }
}
