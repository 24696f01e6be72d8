/** The one thing that binding needs in the gateway's configuration: a model provider that never answers. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { lenient, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";

export const SILENT_PROVIDER = "claw-acp";
export const SILENT_MODEL = "silent";

const DEFAULT_PORT = 18789;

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

export async function ensureProvider(gateway: Gateway, mayConfigure: boolean): Promise<void> {
  const { hash, config } = await readConfig(gateway);
  if (config.models?.providers[SILENT_PROVIDER]) return;
  // The gateway's own port answers this path with 404, so no prompt leaves it.
  const provider = {
    baseUrl: `http://127.0.0.1:${config.gateway?.port ?? DEFAULT_PORT}/${SILENT_PROVIDER}`,
    api: "openai-completions",
    apiKey: "none",
    models: [{ id: SILENT_MODEL, name: SILENT_MODEL }],
  };
  const raw = JSON.stringify({ models: { providers: { [SILENT_PROVIDER]: provider } } });
  if (mayConfigure) return void await gateway.call("config.patch", { baseHash: hash, raw });
  throw new Failure(
    "failed",
    `Binding needs the model provider "${SILENT_PROVIDER}" on the gateway, to keep its own agent out of the conversation.`,
    `Start "agents serve" once with --configure-gateway, or merge this into openclaw.json: ${raw}`,
  );
}
