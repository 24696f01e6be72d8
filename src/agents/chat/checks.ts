/** What `agents doctor` says of the chat side. */
import { Failure, messageOf } from "../../common/errors.ts";
import { readConfig } from "../../gateway/configuration.ts";
import type { Check } from "../verbs.ts";
import { isEntryFor, peerNameOf, requireChatAccess } from "./binding/binder.ts";
import { ensureProvider, isSilent, requireSafePin } from "./binding/silence.ts";
import type { ChatContext } from "./context.ts";

export async function chatChecks(
  { gateway, plane, config, checkpoints }: Pick<ChatContext, "gateway" | "plane" | "config" | "checkpoints">,
  publish: () => Promise<void>,
  problemAt: (conversation: string) => string | undefined,
): Promise<Check[]> {
  const checks: Check[] = [];
  const check = async (name: string, probe: () => Promise<string>) => {
    const result = await probe().then(
      (detail) => ({ ok: true, detail }),
      (error) => ({ ok: false, detail: messageOf(error) }),
    );
    checks.push({ name, ...result });
    return result.ok;
  };

  if (!await check("chats", () => requireChatAccess(gateway).then(() => "This device may post and bind."))) {
    return checks;
  }
  await check("tools", () => publish().then(() => "The agent_* tools are published."));
  await check("senders", async () => {
    const owners = (await readConfig(gateway)).config.commands?.ownerAllowFrom?.length ?? 0;
    const listed = config.allowSenders.length;
    if (owners + listed > 0) return `Allowed in chats: ${owners} as owners, ${listed} in acp.allowSenders.`;
    throw new Failure(
      "failed",
      "No sender in a chat is allowed.",
      "Set the gateway's commands.ownerAllowFrom, or acp.allowSenders.",
    );
  });

  const bound = plane.store.bindings().map(({ conversation }) => conversation);
  await check("binding", async () => {
    try {
      await requireSafePin(gateway);
      await ensureProvider(gateway, false);
    } catch (error) {
      if (bound.length + config.bindings.length > 0) throw error;
      return `Not set up, and not in use. ${messageOf(error)}`;
    }
    const actsOnText = (await readConfig(gateway)).config.commands?.text !== false;
    const advice = ' The gateway acts on "/model" and the like inside a prompt: commands.text: false stops that.';
    return `Conversations can be bound.${actsOnText ? advice : ""}`;
  });
  for (const conversation of new Set([...bound, ...checkpoints.behind()])) {
    await check(conversation, async () => {
      const problem = problemAt(conversation);
      if (problem) throw new Failure("failed", problem);
      if (!bound.includes(conversation)) return "Posts are on their way.";
      if (await isSilent(gateway, conversation)) return "Bound, and the gateway's own agent is silent.";
      throw new Failure("failed", "Bound, but the gateway's own agent is not yet silent.", "See the server's log.");
    });
  }
  for (
    const entry of config.bindings.filter((entry) => !bound.some((conversation) => isEntryFor(entry, conversation)))
  ) {
    checks.push({ name: peerNameOf(entry), ok: false, detail: "Configured, but not bound. See the server's log." });
  }
  return checks;
}
