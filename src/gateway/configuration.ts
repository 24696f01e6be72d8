/** Reads and changes the configuration of a running gateway. */
import * as z from "zod";
import { lenient, maybeBoolean, maybeNumber, maybeString } from "../common/lenient.ts";
import type { Gateway } from "./gateway.ts";

const snapshot = z.object({
  hash: maybeString,
  config: z.object({
    gateway: lenient(z.object({ port: maybeNumber })),
    models: lenient(z.object({ providers: z.record(z.string(), z.unknown()) })),
    commands: lenient(z.object({ text: maybeBoolean, ownerAllowFrom: lenient(z.array(z.unknown())) })),
  }),
});

export type ConfigSnapshot = z.infer<typeof snapshot>;

export function readConfig(gateway: Gateway): Promise<ConfigSnapshot> {
  return gateway.call("config.get", {}, snapshot);
}

/** Merges `patch` in. The gateway refuses it if the configuration has changed since the snapshot with `baseHash`. */
export async function patchConfig(gateway: Gateway, baseHash: string | undefined, patch: object): Promise<void> {
  await gateway.call("config.patch", { baseHash, raw: JSON.stringify(patch) });
}
