/** What `agents doctor` says. */
import { type Check, failed, passed, runCheck } from "../../common/checks.ts";
import { messageOf } from "../../common/errors.ts";
import { readConfig } from "../../gateway/configuration.ts";
import { displayAddress } from "../../gateway/target.ts";
import { isEntryFor, peerNameOf, requireChatAccess } from "../chat/binding/binder.ts";
import { ensureProvider, isSilent, requireSafePin } from "../chat/binding/silence.ts";
import type { Chats } from "../chat/chats.ts";
import type { ChatContext } from "../chat/context.ts";
import type { Retention } from "../plane/retention.ts";
import { caveatsOf } from "../policy/permission_mode.ts";
import { canReap } from "../runtime/orphans.ts";

/** `warnings` is what reading the configuration found. */
export async function serverChecks(
  { directory, warnings, target }: { directory: string; warnings: string[]; target: { url: string } },
  chats: Chats,
  retention: Retention,
): Promise<Check[]> {
  const { gateway, config, plane: { store } } = chats.context;
  const link = await runCheck(
    "gateway",
    () => gateway.ready().then(() => `Connected to ${displayAddress(target.url)}.`),
  );
  const open = `${store.openSessions().length} of ${config.maxConcurrentSessions} sessions are open.`;
  return [
    passed("server", `Running on ${directory}. ${open}`),
    warnings.length > 0
      ? failed("agents", warnings.join(" "))
      : passed("agents", `${[...config.agents.keys()].join(", ")} may run in ${config.workspaceRoots.join(", ")}.`),
    ...caveatsOf(config).map((detail): Check => ({ name: "permissions", ok: true, warning: true, detail })),
    store.db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check === "ok"
      ? passed("database", `${store.db.path} is sound. ${retention.describe()}`)
      : failed("database", `${store.db.path} is damaged. Move it away.`),
    canReap()
      ? passed("orphans", "Agents that a crash leaves are ended at the next start.")
      : failed("orphans", "Install ps (procps)."),
    link,
    ...link.ok ? await chatChecks(chats) : [],
  ].map((check) => ({ ...check, detail: store.mask(check.detail) }));
}

async function chatChecks(chats: Chats): Promise<Check[]> {
  const { context, context: { gateway, plane, config, checkpoints }, node } = chats;
  const access = await runCheck("chats", () => requireChatAccess(gateway).then(() => "This device may post and bind."));
  if (!access.ok) return [access];
  const bound = plane.store.bindings().map(({ conversation }) => conversation);
  const unbound = config.bindings.filter((entry) => !bound.some((conversation) => isEntryFor(entry, conversation)));
  return await Promise.all([
    access,
    runCheck("tools", () => node.publish().then(() => "The agent_* tools are published.")),
    runCheck("senders", () => checkSenders(context)),
    runCheck("binding", () => checkBinding(context, bound.length + config.bindings.length > 0)),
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

async function checkBinding({ gateway }: ChatContext, isInUse: boolean): Promise<string> {
  try {
    await requireSafePin(gateway);
    await ensureProvider(gateway, false);
  } catch (error) {
    if (isInUse) throw error;
    return `Not set up, and not in use. ${messageOf(error)}`;
  }
  const actsOnText = (await readConfig(gateway)).config.commands?.text !== false;
  const advice = ' The gateway acts on "/model" and the like inside a prompt: commands.text: false stops that.';
  return `Conversations can be bound.${actsOnText ? advice : ""}`;
}

function checkConversation({ context: { gateway, plane }, workers }: Chats, key: string): Promise<Check> {
  return runCheck(key, async () => {
    const problem = workers.problemAt(key);
    if (problem) return failed(key, problem);
    if (!plane.store.bindingAt(key)) return "Posts are on their way.";
    if (await isSilent(gateway, key)) return "Bound, and the gateway's own agent is silent.";
    return failed(key, "Bound, but the gateway's own agent is not yet silent. See the server's log.");
  });
}
