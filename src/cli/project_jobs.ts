/** The workers that `--local` adds beside the bridge's, each with the least that it needs. */
import type { BridgeSettings } from "../bridge/settings.ts";
import { Failure, fileFaultOf } from "../common/errors.ts";
import { isOnShare, pathWithin, realSpelling } from "../common/paths.ts";
import { ON_A_SHARE, SHARE_REMEDY } from "../common/windows.ts";
import { shellName } from "../project/shell.ts";
import { buildLock, isGranted } from "../sandbox/lock.ts";
import type { Job } from "./command.ts";

export interface ProjectRights {
  /** Absent where an editor names its folders later. */
  folder?: string;
  environment: Record<string, string>;
}

/** Gives `settings` the ports of the jobs, which have to be moved to the bridge's worker with it. */
export function projectJobs(
  settings: BridgeSettings,
  { folder, environment }: ProjectRights,
): { jobs: Job[]; ports: MessagePort[] } {
  const lending = settings.lending!;
  const lockedTo = buildLock()?.localDir;
  if (folder && lockedTo && !pathWithin(lockedTo, folder)) {
    throw new Failure("usage", `This build can lend only ${lockedTo}.`, "Work in that folder, or leave out --local.");
  }
  if (folder && isOnShare(folder)) throw new Failure("usage", `Cannot lend ${folder}: it ${ON_A_SHARE}.`, SHARE_REMEDY);
  const root = lockedTo ?? folder;
  const roots = root === undefined ? undefined : lockedTo ? [root] : [root, realPath(root)];
  const mode = lending.access;
  const writes = mode === undefined || mode === "workspace" || mode === "full";
  // The worker cannot follow a link that lies outside its folders.
  const guarded = lending.guarded.flatMap((path) => [path, realSpelling(path)]);
  const files = new MessageChannel();
  const jobs: Job[] = [{
    name: "project_files",
    input: { port: files.port2, roots, guarded },
    ports: [files.port2],
    grants: { read: roots ?? true, write: writes ? roots ?? true : [] },
  }];
  lending.workers = { files: files.port1 };
  if ((mode !== undefined && mode !== "full") || !isGranted({ name: "run" })) return { jobs, ports: [files.port1] };

  const { port1, port2 } = new MessageChannel();
  jobs.push({
    name: "project_commands",
    input: { port: port2, environment },
    ports: [port2],
    grants: { subprocesses: true },
  });
  lending.workers.commands = { port: port1, shell: shellName(environment) };
  return { jobs, ports: [files.port1, port1] };
}

function realPath(folder: string): string {
  try {
    return Deno.realPathSync(folder);
  } catch (error) {
    throw new Failure("usage", `Cannot lend ${folder}: ${fileFaultOf(error)}.`, "Give --cwd a folder on this machine.");
  }
}
