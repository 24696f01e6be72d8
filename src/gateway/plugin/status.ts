/** Asks the gateway for claw-acp's plugin, and says what to do where it is missing or unfit. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { PROTOCOL, STATUS, type Status } from "../../plugin/protocol.ts";
import { dialectOf, releasesWith } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { unlessRefused } from "../link/refusals.ts";

export const INSTALL =
  'Run "claw-acp plugin install" on the gateway\'s host, or from here "claw-acp plugin script | ssh HOST sh".';

export const outdatedPlugin = (): Failure =>
  new Failure("invalid", "The gateway lacks this release's plugin.", INSTALL);

export const status: z.ZodType<Status> = z.object({
  protocol: z.number(),
  version: z.string(),
  build: z.string().catch(""),
  hooks: z.object({ prompt: z.boolean(), longCalls: z.boolean() }).catch({ prompt: false, longCalls: false }),
});

/** Undefined without the plugin. A gateway refuses a method that it does not know, in more ways than one. */
export function readStatus(gateway: Gateway): Promise<Status | undefined> {
  return unlessRefused(gateway.call(STATUS, {}, status));
}

/** Why that plugin cannot lend tools, if it cannot. */
export async function faultOf(gateway: Gateway, found: Status | undefined): Promise<Failure | undefined> {
  const hello = await gateway.ready();
  const fault = (reason: string, remedy: string) => new Failure("invalid", reason, remedy);
  if (!dialectOf(hello).runsPlugin) {
    const reason = `Gateway ${hello.server.version} cannot use tools on your machine.`;
    return fault(reason, `Update it to ${releasesWith("runsPlugin")}.`);
  }
  if (!found) {
    return fault("The gateway lacks claw-acp's plugin, through which it uses tools on your machine.", INSTALL);
  }
  if (found.protocol > PROTOCOL) {
    return fault(`The gateway's plugin is from claw-acp ${found.version}, which is too new.`, "Update claw-acp here.");
  }
  if (found.protocol < PROTOCOL) {
    return fault(`The gateway's plugin is from claw-acp ${found.version}, which is too old.`, INSTALL);
  }
  if (!found.hooks.prompt) return fault("The gateway does not let claw-acp's plugin choose a run's tools.", INSTALL);
}
