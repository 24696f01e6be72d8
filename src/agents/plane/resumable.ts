/** The sessions that an agent began in its own terminal, which a spawn can continue. */
import { sameFolder } from "../../common/paths.ts";
import { allowedAgent, realFolder } from "../policy/allowlist.ts";
import { askingOf, requireAsking } from "../policy/permission_mode.ts";
import type { PlaneContext } from "./context.ts";
import { chosenFolder, type SpawnRequest } from "./validation.ts";

const MOST_LISTED = 20;

export type ResumableQuery = Pick<SpawnRequest, "agentId" | "cwd" | "currentFolder">;

/** As `--json` gives it: fields may be added, and none may change. */
export interface Resumable {
  agentId: string;
  cwd: string;
  /** The newest comes first. */
  sessions: { agentSessionId: string; title: string | null; updatedAt: string | null }[];
}

export async function resumableSessions(
  { store, runtime, config }: PlaneContext,
  query: ResumableQuery,
  signal: AbortSignal,
): Promise<Resumable> {
  const agentId = query.agentId?.toLowerCase() ?? config.defaultAgent ?? "";
  const agent = allowedAgent(config, agentId);
  requireAsking(config, agentId);
  const cwd = chosenFolder(config, agent, query);
  const listed = await runtime.listSessions({ agent, asking: askingOf(config, agentId), cwd }, signal);
  const timeOf = ({ updatedAt }: typeof listed[number]) => Date.parse(updatedAt ?? "") || 0;
  const sessions = listed
    // An agent may also list the sessions of other folders, such as a repository's other worktrees.
    .filter((each) => sameFolder(realFolder(each.cwd) ?? each.cwd, cwd) && !store.isOurs(each.sessionId))
    .sort((one, other) => timeOf(other) - timeOf(one))
    .slice(0, MOST_LISTED)
    .map(({ sessionId, title, updatedAt }) => (
      { agentSessionId: sessionId, title: title ? store.mask(title) : null, updatedAt: updatedAt ?? null }
    ));
  return { agentId, cwd, sessions };
}
