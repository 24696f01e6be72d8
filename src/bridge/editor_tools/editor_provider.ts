/** Offers one session's files, terminal and MCP servers to the agent, a turn at a time. Loaded only with the flags. */
import { messageOf } from "../../common/errors.ts";
import { dialectOf, hasScope, releasesWith } from "../../gateway/dialect.ts";
import { keyInEvents } from "../../gateway/sessions/keys.ts";
import { bindExec, clearExecBinding } from "../../tool-host/exec_binding.ts";
import { MOST_TOOLS } from "../../tool-host/protocol.ts";
import { Sequence } from "../../common/waiting.ts";
import type { Services } from "../services.ts";
import type { EditorToolHost } from "./host.ts";
import { EditorFiles } from "./files.ts";
import {
  clearDeadBinding,
  noticeUnusedServers,
  type ProviderOptions,
  type ToolLease,
  type ToolProvider,
} from "./provider.ts";
import type { McpServers } from "./mcp_servers.ts";
import { ActiveLease } from "./active_lease.ts";

export { EditorToolHost } from "./host.ts";

export class EditorToolProvider implements ToolProvider {
  #mcp: Promise<McpServers | undefined> | undefined;
  #closed = false;
  readonly #said = new Set<string>();
  /** A turn's end and the next one's beginning both change the session's binding, so they take turns. */
  readonly #changes = new Sequence();

  constructor(
    private readonly services: Services,
    private readonly host: EditorToolHost,
    private readonly options: ProviderOptions,
  ) {}

  start(): void {
    const { gateway, settings } = this.services;
    if (!settings.mcp) return noticeUnusedServers(this.options);
    // A thread can open from the ledger while the gateway is away. Its first prompt then starts the servers.
    gateway.ready().then((hello) => dialectOf(hello).hostsNodeTools ? this.#servers() : undefined, () => {});
  }

  #servers(): Promise<McpServers | undefined> {
    return this.#mcp ??= this.#startMcp().catch((error) =>
      void this.#warn(`MCP servers are not in use. ${messageOf(error)}`)
    );
  }

  lease(): ToolLease {
    const held = new AsyncDisposableStack();
    let open: ActiveLease | undefined;
    return {
      begin: () =>
        this.#changes.run(async () => {
          if (!held.disposed) open ??= await this.#open(held);
          return this.#advice(open);
        }),
      runBegun: (runId) => open?.guard.runBegun(runId),
      commandAllowed: (approval) => open?.commandAllowed(approval),
      get runsCommands() {
        return open?.options.runsCommands ?? false;
      },
      end: () => {
        open?.end();
        return this.#changes.run(() => held.disposeAsync()).catch((error) =>
          this.services.log(`cannot end a lease: ${messageOf(error)}`)
        );
      },
    };
  }

  async close(): Promise<void> {
    this.#closed = true;
    await (await this.#mcp)?.close();
    await this.#changes.run(() => {});
  }

  async #startMcp(): Promise<McpServers | undefined> {
    const { mcpServers, folder } = this.options;
    const { mcp } = this.services.settings;
    if (!mcp || mcpServers.length === 0) return undefined;
    const { McpServers } = await import("./mcp_servers.ts");
    if (this.#closed) return undefined;
    return new McpServers(mcpServers, { cwd: folder, environment: mcp.environment }, (text) => this.#warn(text));
  }

  /** Puts what it acquires into `held`, which is released when the turn ends. A turn also runs without a lease. */
  async #open(held: AsyncDisposableStack): Promise<ActiveLease | undefined> {
    const { gateway, router, settings: { editorTools } } = this.services;
    const { editor, conversation, folder, further } = this.options;
    const sessionKey = conversation.key;
    const hello = await gateway.ready();
    if (!dialectOf(hello).hostsNodeTools) {
      const reason = `--editor-tools and --mcp do nothing on gateway ${hello.server.version}.`;
      return void this.#warn(`${reason} They need ${releasesWith("hostsNodeTools")}.`);
    }
    await clearDeadBinding(gateway, conversation, (text) => this.#warn(text));
    const tools = [
      ...editorTools ? new EditorFiles(editor, folder, further.paths).tools() : [],
      ...await (await this.#servers())?.tools() ?? [],
    ];
    const hasTerminal = editorTools && editor.capabilities.terminal === true;
    const runsCommands = hasTerminal && hasScope(hello, "operator.admin");
    if (hasTerminal && !runsCommands) {
      this.#warn("Commands run on the gateway: the editor's terminal takes the scope operator.admin.");
    }
    if (tools.length === 0 && !runsCommands) return undefined;

    try {
      await using taken = new AsyncDisposableStack();
      const nodeId = await this.host.ready(folder);
      const lease = new ActiveLease({
        editor,
        folder,
        nodeId,
        sessionKey: keyInEvents(sessionKey, hello),
        tools,
        runsCommands,
      });
      taken.use(router.watch(lease.options.sessionKey, lease.watch));
      taken.defer(() => Promise.all([lease.end(), this.host.withdraw(lease)]).then(() => {}));
      const left = await this.host.open(lease);
      if (left.length > 0) {
        this.#warn(`The gateway takes ${MOST_TOOLS} tools, so these are not offered: ${left.join(", ")}.`);
      }
      if (runsCommands) {
        await bindExec(gateway, sessionKey, nodeId);
        taken.defer(() => clearExecBinding(gateway, sessionKey, nodeId));
      }
      held.use(taken.move());
      return lease;
    } catch (error) {
      if (!gateway.hello) throw error;
      this.#warn(`The editor's tools are not in use. ${messageOf(error)}`);
    }
  }

  #advice(lease: ActiveLease | undefined): string | undefined {
    const { conversation, folder, further } = this.options;
    const { tools = [], runsCommands } = lease?.options ?? {};
    const names = [...tools.filter(({ mcp }) => !mcp).map(({ name }) => name), ...runsCommands ? ["exec"] : []];
    const hint = names.length > 0 && (conversation.root !== folder || !conversation.seesFolder) &&
      `The project is in the user's editor, out of reach of your own file tools. Work on it with ${names.join(", ")}.`;
    return [hint, further.advice(names)].filter(Boolean).join(" ") || undefined;
  }

  #warn(text: string): void {
    if (!this.#said.has(text)) this.options.editor.notice(text, "warning");
    this.#said.add(text);
  }
}
