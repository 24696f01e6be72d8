/** Makes a session of a thread that has been found: its editor, its conversation and its tools. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Conversation } from "../gateway/sessions/conversation.ts";
import { checkMayDelete } from "../gateway/sessions/ending.ts";
import { agentOfKey } from "../gateway/sessions/keys.ts";
import { checkReadOnly } from "../gateway/sessions/read_only.ts";
import type { Client } from "../acp/clients.ts";
import { Editor } from "../acp/editor.ts";
import { FurtherFolders } from "./further_folders.ts";
import { emptyLender, type Lender, type LenderOptions } from "./lending/lender.ts";
import { sessionChoiceOf } from "./meta.ts";
import type { Services } from "./services.ts";
import { Session } from "./session.ts";
import type { Found } from "./threads/finding.ts";

/** What every request that opens a session has. */
export type OpenRequest = Pick<acp.ResumeSessionRequest, "cwd" | "additionalDirectories" | "mcpServers" | "_meta">;

export class SessionFactory {
  #lenders: Promise<(options: LenderOptions) => Lender> | undefined;
  readonly #requests = new WeakMap<Session, OpenRequest>();

  constructor(
    private readonly services: Services,
    private readonly client: acp.AgentContext,
    private readonly capabilities: Client,
  ) {}

  async create(sessionId: string, { thread, row, isOffline }: Found, request: OpenRequest): Promise<Session> {
    const { cwd, additionalDirectories = [], mcpServers = [], _meta } = request;
    const { gateway, catalog, folderCheck, settings } = this.services;
    const isLent = settings.lending?.files !== undefined;
    // The plugin keeps a lent project's run read-only, and needs no mode on the session.
    if (settings.readOnly && !isLent) checkReadOnly(await gateway.ready(), row ?? { key: thread.key });
    if (settings.ephemeral) checkMayDelete(await gateway.ready());
    const editor = new Editor(this.client, this.capabilities, sessionId);
    const findAgent = async () => (await catalog.agents()).find(({ id }) => id === agentOfKey(thread.key));
    // With no options to show, a new session is made while the list of agents is on its way.
    const isEarly = settings.isHeadless && !row && !isOffline;
    const agent = isOffline || isEarly ? undefined : await findAgent();
    const notice = (text: string) => editor.notice(text, "warning");
    const { key, placement } = thread;
    const editorLacks = this.capabilities.fs?.readTextFile ? (path: string) => editor.lacksFile(path) : undefined;
    const disk = folderCheck.diskOf({ folder: cwd, editorLacks });
    const conversation = new Conversation(gateway, {
      key,
      placement,
      agent,
      findAgent,
      row,
      isUnread: isOffline,
      folder: cwd,
      isLent,
      disk,
      notice,
    });
    if (isEarly) conversation.glanceAtFolder();
    const { prefixCwd } = sessionChoiceOf(_meta, settings.session);
    const folders = [...new Set([cwd, ...additionalDirectories])];
    const further = new FurtherFolders(isLent ? [] : folders.slice(1), conversation, editor);
    const lender = await this.#lenderFor({ editor, conversation, thread, folders, mcpServers });
    const session = new Session(this.services, { ...thread, cwd }, conversation, editor, lender, further, prefixCwd);
    this.#requests.set(session, request);
    return session;
  }

  /** A session to take the place of `old`, with the same id, folders and MCP servers. */
  recreate(old: Session, found: Found): Promise<Session> {
    return this.create(old.editor.sessionId, found, this.#requests.get(old)!);
  }

  async #lenderFor(options: LenderOptions): Promise<Lender> {
    const { services } = this;
    const { lending } = services.settings;
    if (!lending) return emptyLender(options);
    this.#lenders ??= import("./lending/session_lender.ts").then(({ lendersOf }) => lendersOf(services, lending));
    return (await this.#lenders)(options);
  }
}
