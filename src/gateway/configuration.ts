/** Reads and changes the configuration of a running gateway. */
import * as z from "zod";
import { lenient, maybeBoolean, maybeNumber, maybeString } from "../common/lenient.ts";
import { hasScope } from "./dialect.ts";
import type { Gateway } from "./gateway.ts";

const plugins = z.object({
  enabled: maybeBoolean,
  allow: z.array(z.string()).optional(),
  deny: z.array(z.string()).optional(),
  slots: lenient(z.record(z.string(), z.string())),
  entries: lenient(z.record(
    z.string(),
    z.object({
      enabled: maybeBoolean,
      hooks: lenient(z.object({ allowConversationAccess: maybeBoolean, allowPromptInjection: maybeBoolean })),
    }),
  )),
});

const snapshot = z.object({
  hash: maybeString,
  path: maybeString,
  config: z.object({
    gateway: lenient(z.object({ port: maybeNumber, controlUi: lenient(z.object({ basePath: maybeString })) })),
    agents: lenient(z.object({ defaults: lenient(z.object({ modelSelectionScope: maybeString })) })),
    models: lenient(z.object({ providers: z.record(z.string(), z.unknown()) })),
    commands: lenient(z.object({ ownerAllowFrom: lenient(z.array(z.unknown())) })),
    plugins: lenient(plugins),
    channels: lenient(z.record(z.string(), lenient(z.object({ enabled: maybeBoolean })))),
  }),
});

const sessionDefaults = z.object({ defaults: lenient(z.object({ modelSelectionTarget: maybeString })) });

export type ConfigSnapshot = z.infer<typeof snapshot>;

export function readConfig(gateway: Gateway): Promise<ConfigSnapshot> {
  return gateway.call("config.get", {}, snapshot);
}

/**
 * Merges `patch` in. The gateway refuses it if the configuration has changed since the snapshot with `baseHash`, or if
 * it shortens a list that `replacePaths` does not name.
 */
export async function patchConfig(
  gateway: Gateway,
  baseHash: string | undefined,
  patch: object,
  replacePaths?: string[],
): Promise<void> {
  await gateway.call("config.patch", { baseHash, raw: JSON.stringify(patch), replacePaths });
}

/** What stands before the paths of the gateway's own HTTP routes: nothing, or a path with no final slash. */
export async function controlUiBasePath(gateway: Gateway): Promise<string> {
  const { controlUiBasePath: announced } = await gateway.ready();
  const path = announced ?? (await readConfig(gateway)).config.gateway?.controlUi?.basePath ?? "";
  return `/${path.trim()}`.replace(/^\/+/, "/").replace(/\/$/, "");
}

/**
 * What changes when this device gives one session a model: the "session" alone, or also the default of its "agent", or
 * the "global" one. Undefined if the gateway does not say and nothing is configured: 2026.8 then changes a default too.
 */
export async function modelSelectionScope(gateway: Gateway): Promise<string | undefined> {
  if (!hasScope(await gateway.ready(), "operator.admin")) return "session";
  // An unset scope means "session" on 2026.9.6, but not on 2026.9.1, so the gateway's own verdict comes first.
  const { defaults } = await gateway.call("sessions.list", { limit: 1 }, sessionDefaults);
  return defaults?.modelSelectionTarget ?? (await readConfig(gateway)).config.agents?.defaults?.modelSelectionScope;
}
