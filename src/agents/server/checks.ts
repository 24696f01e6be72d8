/** What `agents doctor` says. */
import { type Check, failed, passed, runCheck } from "../../common/checks.ts";
import { displayAddress } from "../../gateway/target.ts";
import { chatChecks } from "../chat/checks.ts";
import type { AgentTools } from "../chat/tools/agent_tools.ts";
import type { Chats } from "../chat/chats.ts";
import type { Retention } from "../plane/retention.ts";
import { caveatsOf } from "../policy/permission_mode.ts";
import { fateOfOrphans } from "../runtime/orphans.ts";
import { mentionChecks } from "./mention_checks.ts";

/** `warnings` is what reading the configuration found. */
export async function serverChecks(
  { directory, warnings, target }: { directory: string; warnings: string[]; target: { url: string } },
  chats: Chats,
  tools: AgentTools,
  retention: Retention,
): Promise<Check[]> {
  const { gateway, config, plane: { store } } = chats.context;
  const link = await runCheck(
    "gateway",
    () => gateway.ready().then(() => `Connected to ${displayAddress(target.url)}.`),
  );
  const bound = store.bindings().map(({ conversation }) => conversation);
  const open = `${store.openSessions().length} of ${config.maxConcurrentSessions} sessions are open.`;
  const orphans = fateOfOrphans();
  return [
    passed("server", `Running on ${directory}. ${open}`),
    warnings.length > 0
      ? failed("agents", warnings.join(" "))
      : passed("agents", `${[...config.agents.keys()].join(", ")} may run in ${config.workspaceRoots.join(", ")}.`),
    ...caveatsOf(config).map((detail): Check => ({ name: "permissions", ok: true, warning: true, detail })),
    store.db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check === "ok"
      ? passed("database", `${store.db.path} is sound. ${retention.describe()}`)
      : failed("database", `${store.db.path} is damaged. Move it away.`),
    orphans ? passed("orphans", orphans) : failed("orphans", "Install ps (procps)."),
    link,
    ...link.ok ? [...await chatChecks(chats), await tools.check(), ...await mentionChecks(gateway, bound)] : [],
  ].map((check) => ({ ...check, detail: store.mask(check.detail) }));
}
