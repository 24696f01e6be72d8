/** The thread that a command in the terminal works in: an existing one where its flags name one, or else a new one. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { OWN_SESSION } from "../turn/meta.ts";
import type { AgentClient } from "./agent_client.ts";

export interface ThreadChoice {
  cwd: string;
  /** A thread from `listThreads`, in place of the one that the flags name. */
  sessionId?: string;
  /** A new thread, whatever the flags name. */
  isNew?: boolean;
  /** The agent sends an existing thread's past as updates, before this resolves. */
  replay?: boolean;
}

export async function openThread(client: AgentClient, choice: ThreadChoice): Promise<acp.NewSessionResponse> {
  const { cwd, replay, isNew } = choice;
  if (isNew) return await client.newSession(cwd, { [OWN_SESSION]: true });
  const sessionId = choice.sessionId ?? await client.chosenThread(cwd);
  if (sessionId === undefined) return await client.newSession(cwd);
  return { ...await client.resumeSession(sessionId, cwd, { replay }), sessionId };
}

/** A bare id stands for `provider/id` where only one provider has it. */
export function setModel(
  client: AgentClient,
  thread: acp.NewSessionResponse,
  name: string,
): Promise<acp.SessionConfigOption[]> {
  const picker = thread.configOptions?.find(({ id, category }) => id === "model" || category === "model");
  const values = picker?.type === "select" ? picker.options.flatMap((each) => "value" in each ? each.value : []) : [];
  const [only, another] = values.filter((value) => value.endsWith(`/${name}`));
  const model = values.includes(name) || !only || another ? name : only;
  return client.setOption(thread.sessionId, picker?.id ?? "model", model);
}

export interface ThreadFilter {
  cwd?: string;
  /** Only the bridge searches. */
  search?: string;
  /** Only the bridge keeps to it. */
  limit?: number;
  /** Is told why the list may lack some threads. */
  onWarning?(warning: string): void;
}

/** Every page of the agent's list. The bridge gives one thread for each conversation, newest first. */
export async function listThreads(client: AgentClient, filter: ThreadFilter = {}): Promise<acp.SessionInfo[]> {
  const { cwd, search, limit, onWarning } = filter;
  const threads: acp.SessionInfo[] = [];
  const cursors = new Set<string>();
  for (let cursor: string | undefined;;) {
    const { sessions, nextCursor, _meta } = await client.listSessions({
      cwd,
      cursor,
      _meta: { search, limit, onePerSession: true },
    });
    if (typeof _meta?.warning === "string") onWarning?.(_meta.warning);
    threads.push(...sessions);
    if (!nextCursor || cursors.has(nextCursor)) return threads;
    cursors.add(cursor = nextCursor);
  }
}
