/**
 * One session on the gateway, which may not exist there yet. It owns the session's key, row and placement.
 *
 * A new one is created only when it is first used, so an editor that opens a thread for every window leaves no litter.
 * @module
 */
import * as z from "zod";
import { Failure, messageOf } from "../../common/errors.ts";
import { lenient, maybeString } from "../../common/lenient.ts";
import { pathStyleOf, sameFolder } from "../../common/paths.ts";
import { Sequence } from "../../common/waiting.ts";
import { isLocalKey } from "../../plugin/protocol.ts";
import { modelSelectionScope } from "../configuration.ts";
import { dialectOf, hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { type GatewayRpcError, isRetryable } from "../link/frames.ts";
import { isFinalRefusal, whenIdle } from "../link/refusals.ts";
import type { Agent } from "./catalog.ts";
import { describeSession } from "./directory.ts";
import { resetSession } from "./ending.ts";
import { agentOfKey, isAcpKey, isChatKey, threadIdOfKey, withoutAcpPrefix } from "./keys.ts";
import { isPlacedIn, lostFrom, type Placement, placementAfter } from "./placement.ts";
import { FORGOTTEN, patchedRow, type SessionPatch, type SessionRow } from "./row.ts";

const written = z.object({ entry: lenient(z.object({ spawnedCwd: maybeString, sessionId: maybeString })) });

const NO_SUCH_FOLDER = "its host has no such folder.";
const ONLY_ATTACHED =
  "The agent has only the files that you attach. To let it work on your folder, start claw-acp with --local.";
const NOT_LENT =
  "This thread's project was lent with --local, and without that flag the agent has no files or commands in it.";
const FORK_PATIENCE = {
  busy: /^Parent session .* is still active/,
  tries: 20,
  pauseMs: 100,
  failure: () =>
    new Failure("failed", "The gateway cannot copy a thread while it is running.", "Try again once it has ended."),
};

export interface GatewayDisk {
  /** Whether the gateway sees the user's folder. `sessionKey` names a session that it has placed there. */
  isShared(sessionKey?: string): Promise<boolean>;
  /** Begins to find that out, so that a first prompt need not wait for it. */
  glance(): void;
  /** The gateway is known to have no such folder. */
  isMissing(): boolean;
  otherHost(): string | undefined;
}

export interface ConversationOptions {
  key: string;
  agent: Agent | undefined;
  /** Undefined while the gateway has no such session. */
  row: SessionRow | undefined;
  /** The gateway could not be asked for `agent` and `row`. `learn` then does that. */
  isUnread?: boolean;
  /** Without `agent`, it is found before a prompt is sent. */
  findAgent?(): Promise<Agent | undefined>;
  /** The folder that the user is in. A new session's tools run there, and an existing session is never moved. */
  folder: string;
  /** The agent works on `folder` through the user's machine, so the session is given none on the gateway. */
  isLent?: boolean;
  /** Without it, the folder is never taken for one that the gateway sees. */
  disk?: GatewayDisk;
  /** As it was last known. */
  placement?: Placement;
  notice(text: string): void;
}

/** What only the call that makes a session can give it. */
interface Creation {
  displayName?: string;
  parentSessionKey?: string;
  fork?: true;
}

export class Conversation {
  #key: string;
  #agent: Agent | undefined;
  #isKnown: boolean;
  #stored: SessionRow | undefined;
  #placement: Placement;
  /** Options chosen before the gateway could safely be told. */
  #held: SessionPatch = {};
  /** Why the gateway did not take the folder. It is not asked again. */
  #folderRefusal: string | undefined;
  #made: z.infer<typeof written>["entry"];
  #seesFolder = false;
  #announcedPlace: string | undefined;
  #hadHistory = false;
  /** A read that overtook a write would bring back the row from before it. */
  readonly #calls = new Sequence();

  constructor(private readonly gateway: Gateway, private readonly options: ConversationOptions) {
    this.#key = options.key;
    this.#agent = options.agent;
    this.#isKnown = !options.isUnread;
    this.#placement = options.placement ?? {};
    this.#take(options.row);
  }

  get key(): string {
    return this.#key;
  }

  get agent(): Agent | undefined {
    return this.#agent;
  }

  get exists(): boolean {
    return this.#stored !== undefined;
  }

  /** Unlike `exists`, this takes the gateway's word. */
  get isUnused(): boolean {
    return this.#isKnown && !this.exists;
  }

  get sessionId(): string | undefined {
    return this.#stored?.sessionId;
  }

  get row(): SessionRow {
    const { permissionMode } = this.#placement;
    return patchedRow({ key: this.key, ...this.#stored, permissionMode }, this.#held);
  }

  get placement(): Placement {
    return this.#placement;
  }

  /** The folder on the gateway's host where tools run, in the user's spelling if it is the user's. */
  get root(): string {
    const { folder } = this.options;
    const actual = this.#stored?.spawnedCwd ?? (this.exists || this.#isLocal ? this.agent?.workspace ?? "" : folder);
    const isAlias = actual === this.#placement.root && isPlacedIn(this.#placement, folder);
    return isAlias || sameFolder(actual, folder) ? folder : actual;
  }

  /** Whether the gateway is known to see the user's folder. If not, `root` is another folder, whatever its name. */
  get seesFolder(): boolean {
    return this.#seesFolder;
  }

  /** Settles `seesFolder`. Only the first look at a folder makes a call. */
  async lookAtFolder(): Promise<void> {
    const { folder, disk } = this.options;
    await this.learnAgent();
    const isPlacedThere = this.exists && this.root === folder;
    this.#seesFolder = !this.#isLocal && this.#folderRefusal !== NO_SUCH_FOLDER && disk !== undefined &&
      await disk.isShared(isPlacedThere ? this.key : undefined);
  }

  /** For a session that does not exist yet. */
  glanceAtFolder(): void {
    if (!this.#isLocal) this.options.disk?.glance();
  }

  /** Comes before any change, so that a session which is only unknown is not taken for a new one. */
  async learn(): Promise<void> {
    if (this.#isKnown) return;
    await this.#calls.run(async () => {
      if (!this.#isKnown) await Promise.all([this.learnAgent(), this.#read()]);
      this.#isKnown = true;
    });
  }

  async learnAgent(): Promise<Agent | undefined> {
    return this.#agent ??= await this.options.findAgent?.();
  }

  refresh(): Promise<void> {
    return this.#calls.run(() => this.#read());
  }

  async patch(patch: SessionPatch): Promise<void> {
    const hello = await this.gateway.ready();
    await this.learn();
    await this.#calls.run(async () => {
      if (!this.exists && !dialectOf(hello).preparesSessions) return this.#hold(patch);
      if (!this.exists) await this.#place();
      await this.#change(patch);
      if ("permissionMode" in patch) this.#placement = { ...this.#placement, permissionMode: undefined };
      await this.#read();
    });
  }

  async reset(): Promise<void> {
    if (!this.exists) return;
    await resetSession(this.gateway, this.key);
    await this.refresh();
  }

  /** Makes this session as a copy of another. The gateway's copy has no permission mode, so that is given anew. */
  forkFrom(parent: { key: string; title?: string; permissionMode?: string }): Promise<void> {
    this.#placement = { permissionMode: parent.permissionMode };
    return this.#calls.run(() => this.#place({ parentSessionKey: parent.key, fork: true, displayName: parent.title }));
  }

  /** Takes over a copy that the gateway has made under a key of its own: it has its parent's folder, and no mode. */
  adoptFork(permissionMode: string | undefined): Promise<void> {
    return this.#calls.run(async () => {
      const { folder } = this.options;
      await this.#read();
      if (permissionMode) await this.gateway.call("sessions.patch", { key: this.key, permissionMode });
      if (this.root !== folder && !this.#isLocal) await this.#create({}, folder);
      await this.#read();
      await this.#announcePlace();
    });
  }

  /**
   * Makes the session, or gives it back what it has lost. Where a session must not exist before its first turn, that
   * waits for `afterSend`, unless the prompt would run with the wrong model or is a command that makes it anyway.
   */
  async beforeSend(
    { title, isCommand }: { title?: string; isCommand: boolean },
    { isCurrent = false } = {},
  ): Promise<void> {
    const { preparesSessions, keepsPermissionMode } = dialectOf(await this.gateway.ready());
    await this.#calls.run(async () => {
      // News of a reset may lag, and a guard must not depend on it.
      const isKnown = isCurrent && keepsPermissionMode && !this.row.permissionMode;
      // A session with a name of the user's choice may have been made by someone else meanwhile.
      if (this.exists ? !isKnown : !threadIdOfKey(this.key)) await this.#read();
      this.#hadHistory = this.exists;
      if (this.exists || preparesSessions || isCommand || this.#held.model) await this.#place({ displayName: title });
      else await this.lookAtFolder();
    });
  }

  afterSend(): Promise<void> {
    return this.#calls.run(() => this.exists ? undefined : this.#place());
  }

  /** Gives the session back at once what a command such as `/new` has taken, since others may use it next. */
  restore(): Promise<void> {
    return this.#calls.run(async () => {
      await this.#read();
      if (this.exists) await this.#place();
    });
  }

  /** Moves to a key that OpenClaw's own ACP runtime does not claim, with the history where the gateway can copy it. */
  async leaveAcpKey(): Promise<void> {
    const { forksSessions } = dialectOf(await this.gateway.ready());
    await this.#calls.run(async () => {
      const { key, row, exists } = this;
      if (!isAcpKey(key)) return;
      const moved = await describeSession(this.gateway, withoutAcpPrefix(key));
      if (exists && !this.#hadHistory) await this.gateway.call("sessions.delete", { key });
      this.#key = withoutAcpPrefix(key);
      this.#take(moved);
      if (moved || !this.#hadHistory) return;
      if (forksSessions) {
        return await this.#place({ parentSessionKey: key, fork: true, displayName: row.displayName });
      }
      this.options.notice(
        "The gateway's acpx plugin has taken over this thread's session, so the thread goes on in a new one. " +
          "The model does not know the earlier turns.",
      );
    });
  }

  get #isLocal(): boolean {
    return this.options.isLent || isLocalKey(this.key);
  }

  #take(row: SessionRow | undefined): void {
    const { hello } = this.gateway;
    this.#stored = row;
    if (hello) this.#placement = placementAfter(this.#placement, row, dialectOf(hello));
  }

  async #read(): Promise<void> {
    const row = await describeSession(this.gateway, this.key);
    // A session's row has a time once the gateway has listed it.
    if (!row && this.#stored?.updatedAt) this.options.notice(FORGOTTEN);
    this.#take(row);
  }

  /** An admin's patch of the model may also change the gateway's default. Adopting the session with a model never does. */
  async #change(patch: SessionPatch): Promise<void> {
    const { key, gateway } = this;
    const adopts = "model" in patch && dialectOf(await gateway.ready()).createsWithFolder &&
      await modelSelectionScope(gateway) !== "session";
    if (!adopts) return void await gateway.call("sessions.patch", { key, ...patch });
    await gateway.call("sessions.create", { key, agentId: agentOfKey(key), cwd: this.#stored?.spawnedCwd, ...patch });
  }

  async #hold(patch: SessionPatch): Promise<void> {
    if (!hasScope(await this.gateway.ready(), "operator.admin")) {
      throw new Failure("failed", "This gateway lets only an admin change options.", "Use a slash command instead.");
    }
    this.#held = { ...this.#held, ...patch };
    // Some editors set the default model on every new thread, which is no reason to make the session early.
    if (this.#held.model === this.agent?.model?.primary) delete this.#held.model;
  }

  async #place(creation: Creation = {}): Promise<void> {
    const hello = await this.gateway.ready();
    const { folder: lostFolder, permissionMode } = lostFrom(this.#placement, this.#stored, dialectOf(hello));
    // What is asked for by phone must not land in a project, so a chat's session is left for the gateway to make.
    const isShared = isChatKey(this.key, hello);
    const isNew = !this.exists && !isShared;
    const wanted = isShared || this.#isLocal ? undefined : lostFolder ?? (isNew ? this.options.folder : undefined);
    if (isNew && this.options.disk?.isMissing()) this.#folderRefusal = NO_SUCH_FOLDER;
    const folder = this.#folderRefusal ? undefined : wanted;
    const writes = isNew || folder !== undefined || Object.keys(this.#held).length > 0;
    if (writes) await this.#create(isNew ? { ...creation, permissionMode } : {}, folder);
    if (!isNew && permissionMode) await this.#guard(permissionMode);
    // A prompt need not wait to read back a session that has nothing but what it was just given.
    const isPlain = isNew && !creation.fork && !permissionMode && dialectOf(hello).createsWithFolder;
    if (isPlain) this.#stored = { key: this.key, ...this.#made };
    else if (writes || permissionMode) await this.#read();
    // A session that was made by its first prompt may not be listed yet.
    this.#stored ??= { key: this.key };
    await this.#announcePlace();
  }

  async #create(creation: Creation & Placement, folder: string | undefined): Promise<void> {
    try {
      const root = await this.#write(creation, folder);
      if (root) this.#placement = { ...this.#placement, folder, root };
    } catch (error) {
      if (!folder || !isFinalRefusal(error)) throw error;
      await this.#write(creation);
      this.#folderRefusal = whyNot(error);
    }
    this.#held = {};
  }

  /** Gives the folder as the gateway has taken it. */
  async #write({ displayName, ...creation }: Creation & Placement, cwd?: string): Promise<string | undefined> {
    const { key, gateway } = this;
    const { createsWithFolder, createsWithTitle } = dialectOf(await gateway.ready());
    const address = { key, agentId: agentOfKey(key) };
    if (createsWithFolder) {
      const params = { ...address, ...creation, ...createsWithTitle && { displayName }, cwd };
      const { entry } = await this.#callCreate(params);
      this.#made = { ...entry, spawnedCwd: entry?.spawnedCwd ?? cwd };
      return cwd && (entry?.spawnedCwd ?? cwd);
    }
    if (creation.fork) await this.#callCreate({ ...address, ...creation });
    await this.learnAgent();
    const spawnedCwd = cwd && this.#mayPatchFolder(cwd) ? cwd : undefined;
    const patch = { ...this.#held, ...spawnedCwd && { spawnedCwd } };
    if (Object.keys(patch).length > 0) await gateway.call("sessions.patch", { ...address, ...patch });
    return spawnedCwd;
  }

  #callCreate(params: object): Promise<z.infer<typeof written>> {
    return whenIdle(() => this.gateway.call("sessions.create", params, written), FORK_PATIENCE);
  }

  /** Before 2026.8 the gateway takes any text as a folder, and for good. */
  #mayPatchFolder(folder: string): boolean {
    if (!hasScope(this.gateway.hello!, "operator.admin")) this.#folderRefusal = lacksScope("operator.admin");
    else if (!isAcpKey(this.key)) this.#folderRefusal = "this session can have a folder from gateway 2026.8 on.";
    else if (pathStyleOf(folder) !== pathStyleOf(this.agent?.workspace ?? folder)) this.#folderRefusal = NO_SUCH_FOLDER;
    return this.#folderRefusal === undefined;
  }

  async #guard(permissionMode: string): Promise<void> {
    await this.gateway.call("sessions.patch", { key: this.key, permissionMode }).catch((error) => {
      if (isRetryable(error)) throw error;
      const reason = `A reset took this thread's permission mode "${permissionMode}". ${messageOf(error)}`;
      throw new Failure("failed", reason, "Choose a permission mode, then send the prompt again.", { cause: error });
    });
  }

  async #announcePlace(): Promise<void> {
    await this.lookAtFolder();
    const { root, seesFolder, options: { folder, isLent, disk, notice } } = this;
    if (isLent || (root === folder && seesFolder) || root === this.#announcedPlace) return;
    const place = `Tools run in ${root || "the agent's workspace"} on the gateway`;
    notice(
      this.#isLocal
        ? NOT_LENT
        : seesFolder
        ? `${place}, not in ${folder}: ${this.#whyElsewhere()}`
        : `${place}, which cannot reach your folder ${folder}: ${this.#whyUnseen(disk?.otherHost())} ${ONLY_ATTACHED}`,
    );
    this.#announcedPlace = root;
  }

  #whyElsewhere(): string {
    if (isChatKey(this.key, this.gateway.hello!)) return "this session is shared with the gateway's chats.";
    return this.#folderRefusal ?? "a session keeps the folder that it began in.";
  }

  #whyUnseen(otherHost: string | undefined): string {
    if (otherHost) return `it is on another machine, ${otherHost}.`;
    if (this.root === this.options.folder) return "its folder of that name does not hold your files.";
    return hasScope(this.gateway.hello!, "operator.admin") ? NO_SUCH_FOLDER : lacksScope("operator.admin");
  }
}

const lacksScope = (scope: string) => `this device lacks the scope ${scope}.`;

function whyNot(refusal: GatewayRpcError): string {
  if (refusal.missingScope) return lacksScope(refusal.missingScope);
  return /cwd (is unavailable|must be absolute)/.test(refusal.error.message) ? NO_SUCH_FOLDER : refusal.reason;
}
