/**
 * Makes a session read-only for one run. The gateway has a mode only for a whole session, so the former one is put
 * back afterwards, but never while anything of that run may still be at work.
 *
 * The former mode is kept in a file, which stays locked during the run. An unlocked one was left by a process that
 * could not finish, and the session's next prompt does that for it.
 *
 * Any client can change the mode, which takes effect in the midst of a run. So the run is aborted when one does.
 * @module
 */
import * as z from "zod";
import { join } from "../../common/builtins.ts";
import { sha256Hex } from "../../common/digest.ts";
import { Failure, fileFaultOf, messageOf } from "../../common/errors.ts";
import { removeIfPresent } from "../../common/private_file.ts";
import { pause, Sequence, within } from "../../common/waiting.ts";
import { dialectOf, hasScope, releasesWith } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import type { Hello } from "../link/handshake.ts";
import { readActivity } from "../turns/history.ts";
import type { Conversation } from "./conversation.ts";
import { describeSession, subscribeToSessions } from "./directory.ts";
import { isChatKey } from "./keys.ts";
import { foreignRuntimeOf, type SessionRow } from "./row.ts";

export const READ_ONLY = "read-only";
/** How long the end of a run waits for the session to fall idle. */
export const LIFT_WAIT_MS = 8_000;
const POLL_MS = 100;
const NO_MODE = "default";

const change = z.object({ sessionKey: z.string() });

export function cannotBeReadOnly(cause: string, remedy: string): Failure {
  return new Failure("invalid", `This run cannot be kept read-only: ${cause}`, remedy);
}

export function checkReadOnly(hello: Hello, { key, permissionMode, agentRuntime }: SessionRow): void {
  const anew = "Start a new thread.";
  if (!dialectOf(hello).checksPermissionMode) {
    const remedy = `Update it to ${releasesWith("checksPermissionMode")}.`;
    throw cannotBeReadOnly(`gateway ${hello.server.version} cannot enforce that.`, remedy);
  }
  if (isChatKey(key, hello)) throw cannotBeReadOnly(`${key} is shared with the gateway's chats.`, anew);
  const runtime = foreignRuntimeOf({ agentRuntime });
  if (runtime) {
    throw cannotBeReadOnly(`the runtime "${runtime}" has tools of its own.`, "Choose another model or agent.");
  }
  if (permissionMode === "full" && !hasScope(hello, "operator.admin")) {
    throw cannotBeReadOnly("the thread has full access, which only an admin could give back.", anew);
  }
}

export interface GuardOptions {
  /** Where the former mode is kept. */
  folder: string;
  gatewayId: string;
  /** `awaitsOwnRun`: this process has a turn that is being sent, run or stopped. */
  runner: { readonly awaitsOwnRun: boolean; cancel(origin: "own"): void };
  editor: { notice(text: string, severity: "warning"): void };
}

export class ReadOnlyGuard {
  #lock: Deno.FsFile | undefined;
  #watch: Disposable | undefined;
  #isBreached = false;
  readonly #steps = new Sequence();

  constructor(
    private readonly gateway: Gateway,
    private readonly conversation: Conversation,
    private readonly options: GuardOptions,
  ) {}

  /** For a session that exists and is idle. False while another process has it. */
  impose(): Promise<boolean> {
    return this.#steps.run(async () => {
      const { conversation, gateway } = this;
      await Promise.all([conversation.refresh(), subscribeToSessions(gateway)]);
      checkReadOnly(await gateway.ready(), conversation.row);
      const lock = this.#lock ??= this.#tryLock();
      if (!lock) return false;
      const { permissionMode = NO_MODE } = conversation.row;
      if (permissionMode !== READ_ONLY) {
        keep(lock, permissionMode);
        await conversation.patch({ permissionMode: READ_ONLY });
      }
      this.#watch ??= this.#watchMode();
      return true;
    });
  }

  /** Comes after `lift`. Throws if the mode did not last for the whole run. */
  checkHeld(): void {
    if (!this.#isBreached) return;
    this.#isBreached = false;
    throw new Failure(
      "failed",
      "The thread's permission mode was changed from elsewhere, so the run did not stay read-only and was stopped.",
      "Check what it did meanwhile, and run it in a thread that no one else uses.",
    );
  }

  /** Ends what `impose` began, or says that it could not. */
  async lift(): Promise<void> {
    const deadline = AbortSignal.timeout(LIFT_WAIT_MS);
    let problem: string | undefined = "Its run has not ended yet.";
    const lifting = this.#steps.run(async () => {
      using lock = this.#lock;
      this.#watch?.[Symbol.dispose]();
      this.#lock = this.#watch = undefined;
      while (lock && (this.options.runner.awaitsOwnRun || !await this.#isAtRest())) {
        if (deadline.aborted) return;
        await pause(POLL_MS);
      }
      if (lock && this.conversation.exists && this.conversation.row.permissionMode !== READ_ONLY) {
        this.#isBreached = true;
      }
      if (lock) await this.#restore(lock);
      problem = undefined;
    });
    await within(LIFT_WAIT_MS, lifting.catch((error) => problem = messageOf(error)));
    if (problem) this.#warn(`The thread stays read-only until its next prompt from here. ${problem}`);
  }

  /** Comes before a prompt that is not read-only. False while a read-only run still needs the mode. */
  async recover(): Promise<boolean> {
    if (!this.#isRecorded) return true;
    using lock = this.#tryLock();
    if (!lock || !await this.#isAtRest()) return false;
    if (await this.#restore(lock)) this.#warn("An earlier run had left this thread read-only. That is over.");
    return true;
  }

  /** The user has chosen a mode, which no former one may replace. */
  forget(): void {
    if (this.#isRecorded) removeIfPresent(this.#path);
  }

  /** A change's event does not tell what has changed, and none comes while the gateway is away. */
  #watchMode(): Disposable {
    const { gateway, conversation } = this;
    const check = async () => {
      const row = await describeSession(gateway, conversation.key);
      if (row?.permissionMode !== READ_ONLY) breach();
    };
    const breach = () => {
      if (this.#watch !== watch) return;
      this.#isBreached = true;
      this.options.runner.cancel("own");
    };
    const watch = gateway.listen({
      onEvent({ event, payload }) {
        const isOurs = event === "sessions.changed" && change.safeParse(payload).data?.sessionKey === conversation.key;
        if (isOurs) gateway.withRetry(check).catch(breach);
      },
      onOnline: () => void gateway.withRetry(() => subscribeToSessions(gateway).then(check)).catch(breach),
    });
    return watch;
  }

  #warn(text: string): void {
    this.options.editor.notice(text, "warning");
  }

  get #path(): string {
    const { folder, gatewayId } = this.options;
    const name = sha256Hex(`${gatewayId} ${this.conversation.key}`);
    return join(folder, `read-only-${name.slice(0, 32)}`);
  }

  get #isRecorded(): boolean {
    try {
      return Deno.statSync(this.#path).isFile;
    } catch {
      return false;
    }
  }

  #tryLock(): Deno.FsFile | undefined {
    try {
      const file = Deno.openSync(this.#path, { read: true, write: true, create: true, mode: 0o600 });
      // Its last holder may have removed it since it was opened.
      if (file.tryLockSync(true) && file.statSync().nlink !== 0) return file;
      file.close();
    } catch (error) {
      throw new Failure("failed", `Cannot write ${this.#path}: ${fileFaultOf(error)}.`, "Check --ledger-dir.");
    }
  }

  /** A subagent's report starts another run in its parent. */
  async #isAtRest(): Promise<boolean> {
    const { conversation, gateway } = this;
    await conversation.refresh();
    const { busy, queuedRunIds } = await readActivity(gateway, conversation.key);
    return !busy && queuedRunIds.length === 0 && !conversation.row.hasActiveSubagentRun;
  }

  /** Whether the mode had to be changed. One that someone has chosen meanwhile stays. */
  async #restore(lock: Deno.FsFile): Promise<boolean> {
    const { conversation } = this;
    const former = keptIn(lock);
    const isImposed = former !== "" && conversation.exists && conversation.row.permissionMode === READ_ONLY;
    if (isImposed) await conversation.patch({ permissionMode: former === NO_MODE ? null : former });
    removeIfPresent(this.#path);
    return isImposed;
  }
}

function keep(file: Deno.FsFile, mode: string): void {
  file.truncateSync();
  file.seekSync(0, Deno.SeekMode.Start);
  file.writeSync(new TextEncoder().encode(mode));
}

function keptIn(file: Deno.FsFile): string {
  const bytes = new Uint8Array(file.statSync().size);
  file.seekSync(0, Deno.SeekMode.Start);
  file.readSync(bytes);
  return new TextDecoder().decode(bytes);
}
