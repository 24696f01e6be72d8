/** Runs the project's commands. It alone may start programs for `--local`, and a program is not confined. */
import { serveCalls } from "../../common/port_calls.ts";
import type { CommandRequest } from "../../project/folder.ts";
import { shellRunner, watchGroup } from "../../project/shell.ts";
import { serveAsWorker } from "../worker.ts";

export interface ProjectCommandsJob {
  port: MessagePort;
  /** What a command inherits. It holds none of the gateway's secrets. */
  environment: Record<string, string>;
}

export function run({ port, environment }: ProjectCommandsJob): Promise<never> {
  const runCommand = shellRunner(environment);
  serveCalls(
    port,
    (method, [request], { signal, onProgress }) =>
      method === "watch"
        ? watchGroup(request as number, signal)
        : runCommand(request as CommandRequest, { onOutput: onProgress, onTerminal() {} }, signal),
  );
  return new Promise(() => {});
}

serveAsWorker(run);
