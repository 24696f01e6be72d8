/** Gives a thread the name that its user chose, on the gateway and in the ledger. */
import { Failure } from "../../common/errors.ts";
import { Conversation } from "../../gateway/sessions/conversation.ts";
import { keyOfLabel } from "../../gateway/sessions/directory.ts";
import type { Services } from "../services.ts";
import type { Found } from "./finding.ts";

/** The gateway's limit on a label. */
const LONGEST_NAME = 512;

export function nameIn(text: string): string {
  const name = text.replace(/[\s\p{Cc}]+/gu, " ").trim().toWellFormed();
  if (!name) throw new Failure("invalid", "The title is empty.", "Give one.");
  if (name.length <= LONGEST_NAME) return name;
  const reason = `The title has ${name.length} characters, and the limit is ${LONGEST_NAME}.`;
  throw new Failure("invalid", reason, "Shorten it.");
}

/** Gives the name as it was taken. */
export async function renameThread(
  { gateway, ledger }: Services,
  threadId: string,
  conversation: Conversation,
  text: string,
): Promise<string> {
  const label = nameIn(text);
  // Some releases are told only with the first prompt, which a refusal would then fail.
  const holder = await keyOfLabel(gateway, label);
  if (holder && holder !== conversation.key) {
    throw new Failure("invalid", `Another session, ${holder}, is called "${label}".`, "Choose another title.");
  }
  await conversation.patch({ label });
  ledger.renameThread(threadId, label);
  await ledger.commit();
  return label;
}

export function renameClosedThread(services: Services, { thread, row }: Found, text: string): Promise<string> {
  const { id, key, placement, cwd: folder } = thread;
  const options = { key, placement, row, folder, agent: undefined, notice: services.log };
  return renameThread(services, id, new Conversation(services.gateway, options), text);
}
