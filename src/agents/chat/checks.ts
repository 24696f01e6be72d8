/** What `agents doctor` says of the chats. */
import { type Check, failed, runCheck } from "../../common/checks.ts";
import { messageOf } from "../../common/errors.ts";
import { readConfig } from "../../gateway/configuration.ts";
import { isEntryFor, peerNameOf, requireChatAccess } from "./binding/binder.ts";
import type { Chats } from "./chats.ts";
import type { ChatContext } from "./context.ts";

export async function chatChecks(chats: Chats): Promise<Check[]> {
  const { context, context: { gateway, plane, config, checkpoints } } = chats;
  const access = await runCheck("chats", () => requireChatAccess(gateway).then(() => "This device may post and bind."));
  if (!access.ok) return [access];
  const bound = plane.store.bindings().map(({ conversation }) => conversation);
  const unbound = config.bindings.filter((entry) =>
    !bound.some((conversation) => isEntryFor(context, entry, conversation))
  );
  return await Promise.all([
    access,
    runCheck("senders", () => checkSenders(context)),
    runCheck("binding", () => checkBinding(chats, bound.length + config.bindings.length > 0)),
    ...new Set([...bound, ...checkpoints.behind()]).values().map((key) => checkConversation(chats, key)),
    ...unbound.map((entry) => failed(peerNameOf(entry), "Configured, but not bound. See the server's log.")),
  ]);
}

async function checkSenders({ gateway, config }: ChatContext): Promise<string> {
  const owners = (await readConfig(gateway)).config.commands?.ownerAllowFrom?.length ?? 0;
  const listed = config.allowSenders.length;
  if (owners + listed > 0) return `Allowed in chats: ${owners} as owners, ${listed} in acp.allowSenders.`;
  throw new Error("No sender in a chat is allowed. Set the gateway's commands.ownerAllowFrom, or acp.allowSenders.");
}

async function checkBinding({ inbox }: Chats, isInUse: boolean): Promise<string> {
  try {
    await inbox.exchange();
  } catch (error) {
    if (isInUse) throw error;
    return `Not set up, and not in use. ${messageOf(error)}`;
  }
  return "The plugin passes on control words, and the messages of bound conversations.";
}

function checkConversation({ context, workers, inbox }: Chats, key: string): Promise<Check> {
  return runCheck(key, async () => {
    const problem = workers.problemAt(key);
    if (problem) return failed(key, problem);
    if (!context.plane.store.bindingAt(key)) return "Posts are on their way.";
    await inbox.exchange();
    inbox.requireOwn(key);
    const { displaced } = context.checkpoints.of(key).inbound;
    if (displaced) return failed(key, "Bound, but its session still has the silent model. See the server's log.");
    return "Bound, and the gateway's own agent gets none of its messages.";
  });
}
