/** Makes a session of a thread that has been found: its editor, its conversation and its tools. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Conversation } from "../gateway/sessions/conversation.ts";
import { checkMayDelete } from "../gateway/sessions/directory.ts";
import { agentOfKey } from "../gateway/sessions/keys.ts";
import { checkReadOnly } from "../gateway/sessions/read_only.ts";
import type { Client } from "./clients.ts";
import { Editor } from "./editor.ts";
import { ToolProviders } from "./editor_tools/providers.ts";
import { FurtherFolders } from "./further_folders.ts";
import { sessionChoiceOf } from "./meta.ts";
import type { Services } from "./services.ts";
import { Session } from "./session.ts";
import type { Found } from "./threads/finding.ts";

/** What every request that opens a session has. */
export type Opening = Pick<acp.ResumeSessionRequest, "cwd" | "additionalDirectories" | "mcpServers" | "_meta">;

export class SessionFactory {
  readonly #toolProviders: ToolProviders;
  readonly #openings = new WeakMap<Session, Opening>();

  constructor(
    private readonly services: Services,
    private readonly client: acp.AgentContext,
    private readonly capabilities: Client,
  ) {
    this.#toolProviders = new ToolProviders(services);
  }

  async create(sessionId: string, { thread, row, isOffline }: Found, opening: Opening): Promise<Session> {
    const { cwd, additionalDirectories = [], mcpServers = [], _meta } = opening;
    const { gateway, catalog, folderCheck, settings } = this.services;
    if (settings.readOnly) checkReadOnly(await gateway.ready(), row ?? { key: thread.key });
    if (settings.ephemeral) checkMayDelete(await gateway.ready());
    const editor = new Editor(this.client, this.capabilities, sessionId);
    const findAgent = async () => (await catalog.agents()).find(({ id }) => id === agentOfKey(thread.key));
    const known = isOffline ? { agent: undefined, findAgent } : { agent: await findAgent() };
    const notice = (text: string) => editor.notice(text, "warning");
    const { key, placement } = thread;
    const isShared = (sessionKey?: string) =>
      folderCheck.isShared({ folder: cwd, sessionKey, editorLacks: (path) => editor.lacksFile(path) });
    const disk = { isShared, otherHost: () => folderCheck.otherHost };
    const conversation = new Conversation(gateway, { key, placement, ...known, row, folder: cwd, disk, notice });
    const { prefixCwd } = sessionChoiceOf(_meta, settings.session);
    const further = new FurtherFolders([...new Set(additionalDirectories)], conversation, editor);
    const tools = await this.#toolProviders.providerFor({ editor, conversation, folder: cwd, further, mcpServers });
    const session = new Session(this.services, { ...thread, cwd }, conversation, editor, tools, prefixCwd);
    this.#openings.set(session, opening);
    return session;
  }

  /** A session to take the place of `old`, with the same id, folders and MCP servers. */
  recreate(old: Session, found: Found): Promise<Session> {
    return this.create(old.editor.sessionId, found, this.#openings.get(old)!);
  }

  close(): void {
    this.#toolProviders.close();
  }
}
