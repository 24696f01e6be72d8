/**
 * Keeps the gateway's own agent out of a bound conversation, and lets it back in. There is no switch for that: every
 * message starts a run. So the session is pinned to a model that cannot answer, and the run's failure is withheld.
 * @module
 */
import { Failure } from "../../../common/errors.ts";
import { modelSelectionScope, patchConfig, readConfig } from "../../../gateway/configuration.ts";
import type { Gateway } from "../../../gateway/gateway.ts";
import { GatewayRpcError, isRetryable } from "../../../gateway/link/frames.ts";
import { SILENT_MODEL, SILENT_PROVIDER } from "../../../gateway/sessions/bound.ts";
import { resetSession } from "../../../gateway/sessions/directory.ts";
import {
  patchOverrides,
  readGroupActivation,
  readOverrides,
  setQueueMode,
} from "../../../gateway/sessions/overrides.ts";
import type { SessionPatch } from "../../../gateway/sessions/row.ts";
import type { ChatContext } from "../context.ts";

const SILENT = {
  model: `${SILENT_PROVIDER}/${SILENT_MODEL}`,
  sendPolicy: "deny",
  permissionMode: "read-only",
  // In any other mode, messages that queue behind a failing run are lost.
  queueMode: "interrupt",
};
/** Otherwise a message that does not mention the bot may never be stored. */
const ALWAYS_ACTIVE = { groupActivation: "always" };
const DEFAULTS = { model: null, sendPolicy: null, permissionMode: null, groupActivation: null, queueMode: null };

/** The settings that the session has of its own, with null for each that it inherits. */
async function settingsOf(gateway: Gateway, key: string): Promise<SessionPatch> {
  const session = await readOverrides(gateway, key);
  const { model, modelProvider, modelOverrideSource, sendPolicy, permissionMode, queueMode } = session ?? {};
  const isPinned = modelOverrideSource === "user" || modelProvider === SILENT_PROVIDER;
  return {
    model: isPinned ? `${modelProvider}/${model}` : null,
    sendPolicy: sendPolicy ?? null,
    permissionMode: permissionMode ?? null,
    queueMode: queueMode ?? null,
  };
}

const areSilent = (settings: SessionPatch) => Object.entries(SILENT).every(([name, value]) => settings[name] === value);

export async function isSilent(gateway: Gateway, key: string): Promise<boolean> {
  return areSilent(await settingsOf(gateway, key));
}

/** Whether a session can be pinned to a model without that becoming the default of other sessions. */
const pinsOneSession = async (gateway: Gateway) => await modelSelectionScope(gateway) === "session";

const PIN_WOULD_SPREAD = new Failure(
  "failed",
  "This gateway makes one conversation's model the default for others too, so binding would silence them all.",
  'Set agents.defaults.modelSelectionScope to "session" in its openclaw.json.',
);

export async function requireSafePin(gateway: Gateway): Promise<void> {
  if (!await pinsOneSession(gateway)) throw PIN_WOULD_SPREAD;
}

/** Does nothing to a session that is still as we left it. */
export async function silence(
  { gateway, checkpoints }: Pick<ChatContext, "gateway" | "checkpoints">,
  key: string,
): Promise<void> {
  const settings = await settingsOf(gateway, key);
  if (!checkpoints.of(key).inbound.displaced) {
    const groupActivation = await readGroupActivation(gateway, key);
    const displaced = settings.model === SILENT.model ? DEFAULTS : { ...settings, groupActivation };
    checkpoints.change(key, { inbound: { displaced } });
  }
  if (areSilent(settings)) return;
  const { model, ...others } = { ...SILENT, ...ALWAYS_ACTIVE };
  if (await pinsOneSession(gateway)) return await apply(gateway, key, settings, { model, ...others });
  // The scope has been widened since the binding was made. A pin that still holds need not be set again.
  if (settings.model !== model) throw PIN_WOULD_SPREAD;
  await apply(gateway, key, settings, others);
}

export async function restore(
  { gateway, checkpoints, plane: { store } }: Pick<ChatContext, "gateway" | "checkpoints" | "plane">,
  key: string,
): Promise<void> {
  const { displaced } = checkpoints.of(key).inbound;
  if (!displaced || store.bindingAt(key)) return;
  // Otherwise the gateway's model would read the prompts that it never answered, and might act on them.
  await resetSession(gateway, key);
  const present = await settingsOf(gateway, key);
  const model = displaced.model && await pinsOneSession(gateway) ? displaced.model : null;
  await apply(gateway, key, present, { ...displaced, model }).catch((error) => {
    // The model that it had may have left the gateway since.
    if (!(error instanceof GatewayRpcError) || isRetryable(error) || !model) throw error;
    return apply(gateway, key, present, { ...displaced, model: null });
  });
  checkpoints.change(key, { inbound: { displaced: undefined } });
}

async function apply(gateway: Gateway, key: string, present: SessionPatch, wanted: SessionPatch): Promise<void> {
  const { queueMode = null, ...patch } = wanted;
  if (present.queueMode !== queueMode) {
    // Only a command sets the queue mode, and a session that denies sending takes none.
    await patchOverrides(gateway, key, { ...patch, sendPolicy: null });
    await setQueueMode(gateway, key, queueMode);
  }
  await patchOverrides(gateway, key, patch);
}

const DEFAULT_PORT = 18789;

/** The one thing that binding needs in the gateway's configuration: a model provider that never answers. */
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
