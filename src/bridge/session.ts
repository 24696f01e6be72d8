/** One open ACP session. It joins its thread to the editor and the ledger, from its replay to its close. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import type { Editor } from "../acp/editor.ts";
import { LiveOutlet } from "../acp/live_outlet.ts";
import { messageOf } from "../common/errors.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { cannotBeReadOnly, ReadOnlyGuard } from "../gateway/sessions/read_only.ts";
import { FORGOTTEN } from "../gateway/sessions/row.ts";
import { gatewayId } from "../gateway/target.ts";
import type { Thread } from "../ledger/threads.ts";
import { EMPTY_SNAPSHOT, readWhole } from "../thread/calls.ts";
import type { TurnListener } from "../thread/display.ts";
import { wasAnsweredByModel } from "../thread/load.ts";
import { ThreadRunner } from "../thread/runner.ts";
import type { Snapshot, TurnOpening } from "../thread/state.ts";
import { type Stretch, Transcript } from "../thread/transcript.ts";
import type { PromptBlock } from "../turn/events.ts";
import type { BridgeCommand, CommandSession } from "./commands/command.ts";
import { bridgeCommands, runCommand } from "./commands/mod.ts";
import { Cursors } from "./cursors.ts";
import type { FurtherFolders } from "./further_folders.ts";
import { Handover } from "./handover.ts";
import type { Lender } from "./lending/lender.ts";
import { OtherTurn } from "./other_turn.ts";
import { Prompter } from "./prompter.ts";
import { Rewinds } from "./rewinds.ts";
import type { Services } from "./services.ts";
import { SessionStatus } from "./session_status.ts";
import { ThreadRecord } from "./thread_record.ts";
import { renameThread } from "./threads/renaming.ts";
import { titleOfTurns } from "./threads/titles.ts";

export class Session implements CommandSession {
  readonly folder: string;
  readonly live: LiveOutlet | undefined;
  readonly transcript: Transcript;
  readonly runner: ThreadRunner;
  readonly record: ThreadRecord;
  readonly status: SessionStatus;
  readonly cursors: Cursors;
  readonly guard: ReadOnlyGuard;
  readonly handover: Handover;
  readonly steers = new Map<string, PromptBlock[]>();
  readonly rewinds: Rewinds;
  readonly prompter: Prompter;
  readonly #commands: BridgeCommand[];
  #following: Disposable | undefined;
  #isClosed = false;

  constructor(
    readonly services: Services,
    thread: Thread,
    readonly conversation: Conversation,
    readonly editor: Editor,
    readonly lender: Lender,
    readonly further: FurtherFolders,
    prefixCwd: boolean,
  ) {
    const { gateway, ledger, settings } = services;
    const { foreignTurns } = editor.profile;
    const { project } = lender;
    this.folder = thread.cwd;
    this.live = settings.live && foreignTurns !== "never" ? new LiveOutlet(editor, foreignTurns) : undefined;
    const transcript = this.transcript = new Transcript(gateway, conversation, thread.spent);
    const runner = this.runner = new ThreadRunner(services, conversation, transcript, this);
    const record = this.record = new ThreadRecord(services, thread, conversation, transcript.usage, project);
    const commands = this.#commands = bridgeCommands(project !== undefined);
    this.status = new SessionStatus(services, conversation, transcript, editor, record, project, commands);
    this.cursors = new Cursors(editor, gateway);
    const kept = { folder: settings.ledgerDir, gatewayId: gatewayId(settings.target.url) };
    this.guard = new ReadOnlyGuard(gateway, conversation, { ...kept, runner, editor });
    this.handover = new Handover(thread.id, ledger, editor);
    this.rewinds = new Rewinds(this);
    this.prompter = new Prompter(this, prefixCwd);
    record.save();
  }

  get isLive(): boolean {
    return this.live !== undefined;
  }

  openTurn(opening: TurnOpening): TurnListener {
    this.record.noteTurn();
    return new OtherTurn(this, opening);
  }

  /** The gateway reports only the last of several quick changes, so any change may have come after a rewind. */
  sessionChanged({ wasRewound }: { wasRewound: boolean }): void {
    if (this.#isClosed) return;
    this.rewinds.follow({ isCertain: wasRewound }).then(() => this.status.refresh()).then(() => this.record.save());
  }

  warn(text: string): void {
    this.editor.notice(text, "warning");
  }

  async rename(title: string): Promise<string> {
    const name = await renameThread(this.services, this.record.id, this.conversation, title);
    this.record.save({ title: name });
    this.status.showInfo();
    return name;
  }

  /** Reads all that `replay` needs, so that a load which fails has shown nothing. */
  async readHistory(): Promise<Snapshot> {
    const { services: { gateway, ledger }, conversation, transcript, record } = this;
    if (conversation.isUnused) return EMPTY_SNAPSHOT;
    const cached = ledger.cachedTranscript(record.id) as Stretch | undefined;
    const read = () => readWhole({ gateway, key: conversation.key, transcript }, cached);
    const [{ stretch, ...snapshot }] = await Promise.all([this.rewinds.reconcile(read), this.#lookAtFolder()]);
    if (stretch.rows.at(-1)?.id !== cached?.rows.at(-1)?.id) ledger.cacheTranscript(record.id, stretch);
    transcript.shrink();
    record.save({ title: record.thread.title ?? titleOfTurns(snapshot.turns) });
    return snapshot;
  }

  /** Shows the thread's past again. Without a snapshot, that is what the ledger has. */
  replay(snapshot: Snapshot | undefined): Promise<void> {
    return this.runner.load(this.services.ledger.read(this.record.id), snapshot);
  }

  /** For a thread that is opened without a replay, which would have said so. */
  warnIfForgotten(): void {
    const wasAnswered = () => this.services.ledger.read(this.record.id).turns.some(wasAnsweredByModel);
    if (!this.conversation.exists && wasAnswered()) this.warn(FORGOTTEN);
  }

  /** Called once the editor knows of the session. */
  start(): void {
    if (this.#isClosed) return;
    this.#following = this.transcript.follow();
    this.lender.start();
    this.runner.start();
    this.editor.activity({ connected: this.services.gateway.hello !== undefined });
  }

  /** Sends the session's title, commands and usage, as soon as the gateway can tell them. */
  announce(): void {
    const { services: { gateway, log }, conversation } = this;
    gateway.withRetry(() => this.#lookAtFolder())
      .then(() => this.#isClosed ? undefined : this.status.announce())
      .catch((error) => log(`cannot announce ${conversation.key}: ${messageOf(error)}`));
  }

  async prompt(request: acp.PromptRequest, signal: AbortSignal): Promise<acp.PromptResponse> {
    const prompt = this.prompter.compose(request);
    if (this.services.settings.readOnly && prompt.command) {
      throw cannotBeReadOnly(`/${prompt.command.name} may be a command.`, "Begin the prompt with something else.");
    }
    using _prompting = this.live?.prompt();
    const command = this.#commands.find(({ name }) => name === prompt.command?.name);
    if (command && await runCommand(command, prompt, this)) return { stopReason: "end_turn" };
    const response = await this.prompter.answer(request, prompt, signal);
    this.guard.checkHeld();
    return response;
  }

  async setOption(id: string, value: unknown): Promise<acp.SetSessionConfigOptionResponse> {
    const options = await this.status.setOption(id, value);
    if (id === "permission_mode") this.guard.forget();
    this.record.save();
    return options;
  }

  cancel(): void {
    const { runner } = this;
    const isForForeignTurn = !runner.has("own", "reloaded") && runner.has("foreign");
    this.prompter.abort();
    runner.skipPictures();
    runner.cancel("own", "reloaded");
    if (!isForForeignTurn) return;
    this.editor.notice("That run began elsewhere, and goes on. To stop it, send /stop.");
    this.live?.interrupt();
  }

  /** Resolves when the gateway has been told. Without `abortRun`, the prompt is answered and its run goes on. */
  async close({ abortRun }: { abortRun: boolean }): Promise<void> {
    this.record.close();
    this.#isClosed = true;
    this.status.close();
    this.#following?.[Symbol.dispose]();
    this.prompter.abort();
    if (abortRun) this.runner.cancel("own");
    this.runner.skipPictures();
    const closed = this.runner.close();
    this.live?.close();
    this.services.ledger.release(this.record.id);
    await Promise.all([closed, this.prompter.loansEnded, this.lender.close()]);
  }

  async #lookAtFolder(): Promise<void> {
    await this.conversation.learn();
    if (this.conversation.exists) await this.conversation.lookAtFolder();
    else this.conversation.glanceAtFolder();
  }
}
