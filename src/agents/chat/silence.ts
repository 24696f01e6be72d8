/**
 * Keeps the gateway's own agent out of a bound conversation, and lets it back in. There is no switch for that: every
 * message starts a run. So the session is pinned to a model that cannot answer, and the run's failure is withheld.
 * @module
 */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { GatewayRpcError, isRetryable } from "../../gateway/link/frames.ts";
import type { SessionPatch } from "../../gateway/sessions/row.ts";
import { lenient, maybeString } from "../../common/lenient.ts";
import { pause } from "../../common/waiting.ts";
import type { Parts } from "./parts.ts";
import { SILENT_MODEL, SILENT_PROVIDER } from "./silent_provider.ts";

const SILENT = {
  model: `${SILENT_PROVIDER}/${SILENT_MODEL}`,
  sendPolicy: "deny",
  permissionMode: "read-only",
  // In any other mode, messages that queue behind a failing run are lost.
  queueMode: "interrupt",
};
/** Otherwise a message that does not mention the bot may never be stored. Only a patch's reply shows this setting. */
const ATTENTIVE = { groupActivation: "always" };
const DEFAULTS = { model: null, sendPolicy: null, permissionMode: null, groupActivation: null, queueMode: null };

const COMMAND_POLLS = 100;
const POLL_MS = 150;

const described = z.object({
  session: lenient(z.object({
    model: maybeString,
    modelProvider: maybeString,
    modelOverrideSource: maybeString,
    sendPolicy: maybeString,
    permissionMode: maybeString,
    queueMode: maybeString,
  })),
});

const patched = z.object({ entry: z.object({ groupActivation: maybeString }) });

/** The settings that the session has of its own, with null for each that it inherits. */
async function settingsOf(gateway: Gateway, key: string): Promise<SessionPatch> {
  const { session } = await gateway.call("sessions.describe", { key }, described);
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

/** Does nothing to a session that is still as we left it. */
export async function silence({ gateway, checkpoints }: Parts, key: string): Promise<void> {
  const settings = await settingsOf(gateway, key);
  if (!checkpoints.of(key).inbound.displaced) {
    const { groupActivation = null } = (await gateway.call("sessions.patch", { key }, patched)).entry;
    const displaced = settings.model === SILENT.model ? DEFAULTS : { ...settings, groupActivation };
    checkpoints.change(key, { inbound: { displaced } });
  }
  if (!areSilent(settings)) await apply(gateway, key, settings, { ...SILENT, ...ATTENTIVE });
}

export async function restore({ gateway, checkpoints, plane: { store } }: Parts, key: string): Promise<void> {
  const { displaced } = checkpoints.of(key).inbound;
  if (!displaced || store.bindingAt(key)) return;
  // Otherwise the gateway's model would read the prompts that it never answered, and might act on them.
  await gateway.call("sessions.reset", { key });
  const present = await settingsOf(gateway, key);
  await apply(gateway, key, present, displaced).catch((error) => {
    // The model that it had may have left the gateway since.
    if (!(error instanceof GatewayRpcError) || isRetryable(error) || !displaced.model) throw error;
    return apply(gateway, key, present, { ...displaced, model: null });
  });
  checkpoints.change(key, { inbound: { displaced: undefined } });
}

async function apply(gateway: Gateway, key: string, present: SessionPatch, wanted: SessionPatch): Promise<void> {
  const { queueMode = null, ...patch } = wanted;
  if (present.queueMode !== queueMode) {
    // Only a command sets the queue mode, and a session that denies sending takes none.
    await gateway.call("sessions.patch", { key, ...patch, sendPolicy: null });
    await setQueueMode(gateway, key, queueMode);
  }
  await gateway.call("sessions.patch", { key, ...patch });
}

async function setQueueMode(gateway: Gateway, sessionKey: string, mode: SessionPatch[string]): Promise<void> {
  const message = `/queue ${mode ?? "default"}`;
  await gateway.call("chat.send", { sessionKey, message, idempotencyKey: crypto.randomUUID() });
  for (let polls = 0; polls < COMMAND_POLLS; polls++) {
    if ((await settingsOf(gateway, sessionKey)).queueMode === mode) return;
    await pause(POLL_MS);
  }
  throw new Failure("failed", `The gateway did not act on "${message}" in ${sessionKey}.`, "See the gateway's log.");
}
