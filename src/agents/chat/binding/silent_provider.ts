/** The one thing that binding needs in the gateway's configuration: a model provider that never answers. */
import { Failure } from "../../../common/errors.ts";
import { patchConfig, readConfig } from "../../../gateway/configuration.ts";
import type { Gateway } from "../../../gateway/gateway.ts";
import { SILENT_MODEL, SILENT_PROVIDER } from "../../../gateway/sessions/bound.ts";

const DEFAULT_PORT = 18789;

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
  const patch = { models: { providers: { [SILENT_PROVIDER]: provider } } };
  if (mayConfigure) return await patchConfig(gateway, hash, patch);
  throw new Failure(
    "failed",
    `Binding needs the model provider "${SILENT_PROVIDER}" on the gateway, to keep its own agent out of the conversation.`,
    `Start "agents serve" once with --configure-gateway, or merge this into openclaw.json: ${JSON.stringify(patch)}`,
  );
}
