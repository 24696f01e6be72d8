/** Runs the project's commands. It alone may start programs for `--local`, and a program is not confined. */
import { serveCalls } from "../../common/port_calls.ts";
import type { CommandRequest } from "../../project/command.ts";
import { runCommand, watchGroup } from "../../project/shell.ts";
import { serveAsWorker } from "../worker.ts";

export interface ProjectCommandsJob {
  port: MessagePort;
  /** What a command inherits. It holds none of the gateway's secrets. */
  environment: Record<string, string>;
}

export function run({ port, environment }: ProjectCommandsJob): Promise<never> {
  serveCalls(
    port,
    (method, [given], options) =>
      method === "watch"
        ? watchGroup(given as number, options.signal)
        : runCommand(given as CommandRequest, environment, options),
  );
  return new Promise(() => {});
}

serveAsWorker(run);
