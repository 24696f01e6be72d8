/** Keeps the editor's picture of a session true: its options, commands, title and usage. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { messageOf } from "../common/errors.ts";
import { dialectOf } from "../gateway/dialect.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { agentOfKey } from "../gateway/sessions/keys.ts";
import type { Transcript } from "../thread/transcript.ts";
import { Sequence } from "../common/waiting.ts";
import type { AccessMode } from "../project/access.ts";
import type { Editor } from "../acp/editor.ts";
import type { LentProject } from "./lending/lender.ts";
import type { Services } from "./services.ts";
import type { ThreadRecord } from "./thread_record.ts";
import { lineageOf } from "./meta.ts";
import {
  ACCESS_OPTION,
  choicesOf,
  configOptionsOf,
  currentModel,
  modesOf,
  type OptionFacts,
  optionsOf,
  patchFor,
} from "./updates/options.ts";
import type { SlashCommand } from "../gateway/sessions/catalog.ts";

/** Long enough for an editor to have drawn a thread that it has loaded. */
const REPEAT_COMMANDS_MS = 1_500;

export interface SessionState {
  configOptions?: acp.SessionConfigOption[];
  modes?: acp.SessionModeState;
  _meta: Record<string, unknown>;
}

export class SessionStatus {
  /** The last update of each kind that the editor has, so that only changes are sent. */
  readonly #known = new Map<string, string>();
  readonly #refreshes = new Sequence();
  #commandsTimer: ReturnType<typeof setTimeout> | undefined;
  /** Of the present turn: resolves once the row of its answer, which has its usage, is known. */
  #answered: Promise<void> | undefined;
  #isClosed = false;

  constructor(
    private readonly services: Services,
    private readonly conversation: Conversation,
    private readonly transcript: Transcript,
    private readonly editor: Editor,
    private readonly record: ThreadRecord,
    private readonly project: LentProject | undefined,
    private readonly ownCommands: acp.AvailableCommand[],
  ) {}

  /** What goes into the response that opens the session. */
  async opening(): Promise<SessionState> {
    if (this.services.settings.isHeadless) return { _meta: lineageOf(this.conversation.row) };
    const facts = await this.#facts();
    for (const update of this.#optionUpdates(facts)) this.#isNews(update);
    return { configOptions: this.#configOptions(facts), modes: modesOf(optionsOf(facts)), _meta: lineageOf(facts.row) };
  }

  /** What follows that response. */
  async announce(): Promise<void> {
    this.showInfo();
    await Promise.all([this.#showCommands(), this.conversation.exists && this.refresh()]);
    if (this.editor.profile.missesEarlyCommands && !this.#isClosed) {
      this.#commandsTimer = setTimeout(() => this.#showCommands(), REPEAT_COMMANDS_MS);
    }
  }

  /** What comes before each turn. */
  beforeTurn(): void {
    // A session that does not exist has cost nothing.
    if (this.conversation.isUnused) this.transcript.usage.take([], true);
    this.#answered = this.transcript.usage.nextAnswer(this.services.gateway.now);
    this.showInfo();
    if (this.editor.profile.missesEarlyCommands) this.#showCommands();
  }

  close(): void {
    this.#isClosed = true;
    clearTimeout(this.#commandsTimer);
  }

  showInfo(): void {
    const { row } = this.conversation;
    const updatedAt = row.updatedAt ? new Date(row.updatedAt).toISOString() : undefined;
    const title = row.label ?? this.record.thread.title;
    this.#show({ sessionUpdate: "session_info_update", title, updatedAt, _meta: lineageOf(row) });
  }

  /** Shows the turn's usage, as a rule with no wait for the gateway. Whatever else it has changed follows. */
  async afterTurn(): Promise<void> {
    const refreshed = this.refresh();
    await Promise.race([this.#answered?.then(() => this.#showAll()), refreshed]).catch(() => {});
  }

  /** It never fails: the conversation matters more than its trimmings. */
  refresh(): Promise<void> {
    return this.#refreshes.run(async () => {
      await Promise.all([this.transcript.readUsage(), this.conversation.refresh()]);
      await this.#showAll();
    }).catch((error) => this.services.log(`cannot refresh ${this.conversation.key}: ${messageOf(error)}`));
  }

  async #showAll(): Promise<void> {
    const facts = await this.#facts();
    for (const update of this.#optionUpdates(facts)) this.#show(update);
    this.showInfo();
    const { usage } = this.transcript.usage;
    const size = facts.row.contextTokens ?? currentModel(facts)?.contextWindow;
    if (!usage || !size) return;
    const cost = usage.costUsd ? { amount: usage.costUsd, currency: "USD" } : undefined;
    this.#show({ sessionUpdate: "usage_update", used: usage.contextTokens, size, cost });
  }

  async setOption(id: string, value: unknown): Promise<acp.SetSessionConfigOptionResponse> {
    const patch = patchFor(optionsOf(await this.#facts()), id, value);
    const { project } = this;
    if (project && id === ACCESS_OPTION) project.access = { ...project.access, mode: value as AccessMode };
    else if (patch) await this.conversation.patch(patch);
    const facts = await this.#facts();
    for (const update of this.#optionUpdates(facts)) this.#show(update);
    return { configOptions: this.#configOptions(facts) };
  }

  async choices(): Promise<[id: string, value: string][]> {
    return choicesOf(await this.#facts());
  }

  async setMode(modeId: string): Promise<void> {
    await this.setOption("thought_level", modeId);
  }

  async #showCommands(): Promise<void> {
    if (this.services.settings.isHeadless) return;
    const commands = await this.services.catalog.commands(this.conversation.agent?.id).catch(() => []);
    this.editor.update({
      sessionUpdate: "available_commands_update",
      availableCommands: availableCommandsOf(commands, this.ownCommands),
    });
  }

  async #facts(): Promise<OptionFacts> {
    const { gateway, catalog } = this.services;
    const agentId = agentOfKey(this.conversation.key);
    const [hello, agents, models] = await Promise.all([gateway.ready(), catalog.agents(), catalog.models(agentId)]);
    const { row, agent } = this.conversation;
    const { hasPermissionModes } = dialectOf(hello);
    const access = this.project?.access.mode;
    return { row, agent, agents, mayChangeAgent: this.record.mayChangeAgent, models, hasPermissionModes, access };
  }

  #configOptions(facts: OptionFacts): acp.SessionConfigOption[] {
    return configOptionsOf(optionsOf(facts), this.editor.profile.hasBarePickers);
  }

  #optionUpdates(facts: OptionFacts): acp.SessionUpdate[] {
    return [
      { sessionUpdate: "config_option_update", configOptions: this.#configOptions(facts) },
      { sessionUpdate: "current_mode_update", currentModeId: modesOf(optionsOf(facts)).currentModeId },
    ];
  }

  #show(update: acp.SessionUpdate): void {
    if (this.#isNews(update)) this.editor.update(update);
  }

  #isNews(update: acp.SessionUpdate): boolean {
    const [before, now] = [this.#known.get(update.sessionUpdate), JSON.stringify(update)];
    this.#known.set(update.sessionUpdate, now);
    return before !== now;
  }
}

/** The gateway's slash commands, each under the name that a user types, and then the bridge's `own`. */
export function availableCommandsOf(
  commands: SlashCommand[],
  own: readonly acp.AvailableCommand[] = [],
): acp.AvailableCommand[] {
  const byName = new Map(commands.map((command) => {
    const aliases = command.textAliases.map((alias) => alias.replace(/^\//, ""));
    return [aliases.includes(command.name) ? command.name : aliases[0] ?? command.name, command];
  }));
  for (const { name } of own) byName.delete(name);
  const listed = [...byName].map(([name, { description, acceptsArgs, args }]) => ({
    name,
    description,
    ...acceptsArgs && { input: { hint: args.map(hintOf).join(" ") || "[arguments]" } },
  }));
  return [...listed, ...own.map(({ name, description, input }) => ({ name, description, input }))];
}

function hintOf({ name, required, choices }: SlashCommand["args"][number]): string {
  const words = choices.map(({ value }) => value).join("|") || name;
  return required ? `<${words}>` : `[${words}]`;
}
