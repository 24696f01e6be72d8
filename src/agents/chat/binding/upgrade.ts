/**
 * Takes over the conversations that an earlier release bound. It pinned their sessions to a model that cannot answer,
 * and read their messages from the stored rows. Each step is safe to repeat.
 * @module
 */
import { Failure } from "../../../common/errors.ts";
import { modelSelectionScope, patchConfig, readConfig } from "../../../gateway/configuration.ts";
import { unlessRefused } from "../../../gateway/link/refusals.ts";
import type { Message } from "../../../gateway/plugin/inbox.ts";
import { SILENT_PROVIDER } from "../../../gateway/sessions/silent_provider.ts";
import { resetSession } from "../../../gateway/sessions/ending.ts";
import { patchOverrides, setQueueMode } from "../../../gateway/sessions/overrides.ts";
import type { SessionPatch } from "../../../gateway/sessions/row.ts";
import type { ChatContext } from "../context.ts";
import { isUserRow, readChatRows, type UserChatRow } from "../rows.ts";

/** Call it once the plugin claims the conversation, so that no row can follow. */
export async function unreadRows({ gateway, checkpoints }: ChatContext, key: string): Promise<Message[]> {
  const { cursor, address } = checkpoints.of(key).inbound;
  const isAtCursor = (row: UserChatRow) => row.key === cursor?.key;
  // Telegram's times are whole seconds.
  const isOld = ({ writtenAt }: UserChatRow) => writtenAt < Math.floor((cursor?.writtenAt ?? 0) / 1000) * 1000;
  const isRead = cursor?.key ? isAtCursor : isOld;
  const rows = (await readChatRows(gateway, key, (rows) => rows.filter(isUserRow).some(isRead))).filter(isUserRow);
  const at = rows.findLastIndex(isAtCursor);
  // A reset of the session takes the cursor's row away.
  const unread = at >= 0 ? rows.slice(at + 1) : rows.filter((row) => !isOld(row));
  return unread.flatMap(({ key: id, origin, text, files, isOwner, writtenAt }) => {
    if (!origin || !address) return [];
    const { sender, messageId } = origin;
    const written = { text, files, isForwarded: false, writtenAt, receivedAt: writtenAt };
    return { id, address, isDirect: false, sessionKey: key, sender, isOwner, messageId, ...written };
  });
}

/** Gives the session its own settings back. While it is bound, it goes on needing no mention. */
export async function endSilence({ gateway, checkpoints }: ChatContext, key: string, own: SessionPatch): Promise<void> {
  const { model, queueMode = null, groupActivation, ...others } = own;
  // Otherwise the gateway's model would one day read the prompts that it never answered, and might act on them.
  await resetSession(gateway, key);
  // Only a command sets the queue mode, and a session that denies sending takes none.
  await patchOverrides(gateway, key, { model: null, sendPolicy: null, groupActivation: "always" });
  await setQueueMode(gateway, key, queueMode);
  await patchOverrides(gateway, key, others);
  // Under a wider scope, that model would become the default of other sessions.
  if (model && await modelSelectionScope(gateway) === "session") {
    // It may have left the gateway since.
    await unlessRefused(patchOverrides(gateway, key, { model }));
  }
  const activation = typeof groupActivation === "string" ? groupActivation : null;
  checkpoints.change(key, { inbound: { displaced: undefined, cursor: undefined, activation } });
}

export async function removeSilentProvider({ gateway, checkpoints }: ChatContext): Promise<void> {
  if (checkpoints.having("displaced").length > 0) throw new Failure("unreachable", "A session is still pinned to it.");
  const { hash, config } = await readConfig(gateway);
  if (!config.models?.providers[SILENT_PROVIDER]) return;
  const patch = { models: { providers: { [SILENT_PROVIDER]: null } } };
  await patchConfig(gateway, hash, patch, [`models.providers.${SILENT_PROVIDER}.models`]);
}
