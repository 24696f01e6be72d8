/** The settings that one session can have in place of its agent's, and the calls that change them. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { lenient, maybeString } from "../../common/lenient.ts";
import { pause } from "../../common/waiting.ts";
import type { Gateway } from "../gateway.ts";
import type { SessionPatch } from "./row.ts";

const COMMAND_POLLS = 100;
const POLL_MS = 150;

const described = z.object({
  session: lenient(z.object({
    modelProvider: maybeString,
    sendPolicy: maybeString,
    permissionMode: maybeString,
    queueMode: maybeString,
  })),
});

const patched = z.object({ entry: z.object({ groupActivation: maybeString }) });

export async function readOverrides(gateway: Gateway, key: string): Promise<z.infer<typeof described>["session"]> {
  return (await gateway.call("sessions.describe", { key }, described)).session;
}

/** Only the reply to a patch shows this setting, so an empty patch is sent. */
export async function readGroupActivation(gateway: Gateway, key: string): Promise<string | null> {
  return (await gateway.call("sessions.patch", { key }, patched)).entry.groupActivation ?? null;
}

/** A null clears an override. */
export async function patchOverrides(gateway: Gateway, key: string, patch: SessionPatch): Promise<void> {
  await gateway.call("sessions.patch", { key, ...patch });
}

/** No patch sets the queue mode, so this sends the `/queue` command and waits until it has taken effect. */
export async function setQueueMode(gateway: Gateway, sessionKey: string, mode: SessionPatch[string]): Promise<void> {
  const message = `/queue ${mode ?? "default"}`;
  await gateway.call("chat.send", { sessionKey, message, idempotencyKey: crypto.randomUUID() });
  for (let polls = 0; polls < COMMAND_POLLS; polls++) {
    if (((await readOverrides(gateway, sessionKey))?.queueMode ?? null) === mode) return;
    await pause(POLL_MS);
  }
  throw new Failure("failed", `The gateway did not act on "${message}" in ${sessionKey}.`, "See the gateway's log.");
}
