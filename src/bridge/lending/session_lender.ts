/** Lends one session's folders, terminal and MCP servers to its own turns. */
import { Failure, messageOf } from "../../common/errors.ts";
import type { Terms } from "../../gateway/plugin/lease_holder.ts";
import type { Conversation } from "../../gateway/sessions/conversation.ts";
import { foreignRuntimeOf } from "../../gateway/sessions/row.ts";
import type { Call } from "../../plugin/protocol.ts";
import { type Access, ACCESS_MODES } from "../../project/access.ts";
import type { Shell } from "../../project/command.ts";
import { argumentsOf, EDITORS, instructionsOf, LONGEST_RULES, READERS, runnerOf } from "../../project/definitions.ts";
import { type Folder, textIn } from "../../project/folder.ts";
import { type Done, type Onlooker, Project } from "../../project/project.ts";
import { ProjectWorkers } from "../../project/workers.ts";
import type { Services } from "../services.ts";
import type { Lending } from "../settings.ts";
import { BufferedFolder } from "./buffers.ts";
import type { LendingTurn } from "./call_view.ts";
import { EditorFolder } from "./editor_folder.ts";
import { EditorTerminal } from "./editor_terminal.ts";
import { type Lender, type LenderOptions, type LentProject, noticeUnusedServers } from "./lender.ts";
import type { McpServers } from "./mcp_servers.ts";
import { type ToolOwner, TurnLoan } from "./turn_loan.ts";

const RULE_FILES = ["AGENTS.md", "agents.md", "Agents.md"];

/** Makes the lenders of one bridge, which share its workers. */
export function lendersOf(services: Services, lending: Lending): (options: LenderOptions) => Lender {
  const workers = lending.workers && new ProjectWorkers(lending.workers);
  return (options) => new SessionLender(services, lending, workers, options);
}

/** The gateway would refuse the run too, but in its own terms. */
function checkRuntime({ exists, row, agent }: Conversation): void {
  const runtime = foreignRuntimeOf(exists || row.model ? row : agent ?? {});
  if (!runtime) return;
  const reason = `The runtime "${runtime}" has tools of its own, which would act on the gateway's host.`;
  throw new Failure("invalid", reason, "Choose a model or an agent that runs on OpenClaw's own runtime.");
}

class SessionLender implements Lender, ToolOwner {
  readonly project: LentProject | undefined;
  readonly #shell: Shell | undefined;
  readonly #said = new Set<string>();
  /** By session, since a subagent has not seen what its parent has. */
  readonly #tools = new Map<string, Project>();
  #mcp: Promise<McpServers | undefined> | undefined;
  #isClosed = false;

  constructor(
    private readonly services: Services,
    private readonly lending: Lending,
    private readonly workers: ProjectWorkers | undefined,
    private readonly options: LenderOptions,
  ) {
    const { editor, folders } = options;
    if (!lending.files) return;
    const inEditor = new EditorFolder(editor, folders, lending);
    const folder = async () => workers ? new BufferedFolder(await workers.diskOf(folders), editor) : inEditor;
    this.project = { access: this.#firstAccess(), folder };
    this.#shell = editor.capabilities.terminal ? new EditorTerminal(editor, lending.hiddenVariables) : workers?.shell();
  }

  start(): void {
    if (this.services.settings.mcp) this.#servers();
    else noticeUnusedServers(this.options);
    // The first prompt finds the worker running, or says why it is not.
    this.workers?.diskOf(this.options.folders).catch(() => {});
  }

  loan(turn: LendingTurn): TurnLoan {
    return new TurnLoan(this.services, this, this.options, turn);
  }

  /** A turn can do without MCP servers. Without its project, it would work on the wrong machine. */
  onRefusal(error: unknown): void {
    if (this.project) throw error;
    this.#warn(`MCP servers are not in use. ${messageOf(error)}`);
  }

  async close(): Promise<void> {
    this.#isClosed = true;
    await Promise.all([this.#mcp?.then((servers) => servers?.close()), this.#shell?.close?.()]);
  }

  /** The gateway's own mode can be set by any client, so it may narrow the access here and never widen it. */
  #firstAccess(): Access {
    const { thread, conversation } = this.options;
    if (this.lending.access) return { mode: this.lending.access, always: [] };
    const { mode, always = [] } = thread.placement?.access ?? {};
    const usual = conversation.row.permissionMode === "read-only" ? "read-only" : "guarded";
    return { mode: ACCESS_MODES.find((each) => each === mode) ?? usual, always };
  }

  async terms(): Promise<Terms | undefined> {
    const { services: { graceMs, settings: { readOnly = false } }, options: { conversation, folders }, project } = this;
    const [mcp, rules] = await Promise.all([
      readOnly ? undefined : this.#servers().then((servers) => servers?.definition()),
      project?.folder().then((folder) => this.#rulesIn(folder)),
    ]);
    const lease = { sessionKey: conversation.key, graceMs };
    if (!project) return mcp && { ...lease, tools: [mcp], instructions: "", gatewayTools: "all" };

    checkRuntime(conversation);
    const changers = [...EDITORS, ...this.#shell ? [runnerOf(this.#shell.name)] : [], ...mcp ? [mcp] : []];
    const tools = readOnly ? READERS : [...READERS, ...changers];
    const instructions = instructionsOf(folders, tools, rules);
    return { ...lease, tools, instructions, gatewayTools: readOnly ? "none" : "no_files" };
  }

  async #rulesIn(folder: Folder): Promise<string | undefined> {
    for (const name of RULE_FILES) {
      try {
        const file = await folder.locate(name);
        const rules = file.isSensitive ? undefined : (await textIn(folder, file))?.trim().replaceAll("\r\n", "\n");
        if (!rules) continue;
        if (rules.length <= LONGEST_RULES) return rules;
        this.#warn(`The agent is given the first ${LONGEST_RULES} characters of ${name}, and has to read the rest.`);
        return `${rules.slice(0, LONGEST_RULES).toWellFormed()}\n\n[It goes on. Read ${name} for the rest.]`;
      } catch (error) {
        return void this.#warn(`The agent is not given ${name}. ${messageOf(error)}`);
      }
    }
  }

  async serve({ tool, args, sessionKey }: Call, user: Onlooker): Promise<Done> {
    const { project, options: { folders: [cwd = ""] } } = this;
    const servers = tool === "project_mcp" && await this.#servers();
    if (servers) {
      const onlyReads = project?.access.mode === "read-only";
      return { result: await servers.call(argumentsOf("project_mcp", args), { onlyReads, signal: user.signal }) };
    }
    if (!project) throw new Failure("invalid", `${tool} is not on offer here.`);
    const folder = await project.folder();
    const tools = this.#tools.getOrInsertComputed(sessionKey, () => new Project(cwd, folder, this.#shell, project));
    return await tools.call(tool, args, user);
  }

  #servers(): Promise<McpServers | undefined> {
    const { mcpServers, folders: [cwd = ""] } = this.options;
    const { mcp } = this.services.settings;
    if (!mcp || mcpServers.length === 0) return Promise.resolve(undefined);
    return this.#mcp ??= import("./mcp_servers.ts").then(({ McpServers }) =>
      this.#isClosed ? undefined : new McpServers(mcpServers, { cwd, ...mcp, warn: (text) => this.#warn(text) })
    );
  }

  #warn(text: string): void {
    if (!this.#said.has(text)) this.options.editor.notice(text, "warning");
    this.#said.add(text);
  }
}
