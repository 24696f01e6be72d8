/** Starts a session's agent, and keeps it in the stored model and mode, and out of any mode in which it would not ask. */
import { Failure, messageOf } from "../../common/errors.ts";
import { allowedAgent, allowedFolder, startingFolder } from "../policy/allowlist.ts";
import { allowsSetting, askingOf, checkVersion, permissionModeOf, requireAsking } from "../policy/permission_mode.ts";
import { SETTING_KINDS, type SettingKind } from "../runtime/runtime.ts";
import type { PlaneContext } from "./context.ts";
import { note } from "./runs.ts";

export class AgentKeeper {
  /** About the running agent's version, if that was not tried. The first run after its start is told. */
  #untried: { caveat: string; isTold: boolean } | undefined;

  /** Nothing is stored once `stopped` has aborted. `failRun` stops the present run, as a failure. */
  constructor(
    private readonly context: PlaneContext,
    private readonly id: string,
    private readonly stopped: AbortSignal,
    private readonly failRun: (reason: string) => void,
  ) {}

  /** Makes the session's worktree, if it is to have one and that is not there. */
  async ensureFolder(): Promise<void> {
    const { store, config, worktrees } = this.context;
    const { worktree } = store.session(this.id)!;
    if (!worktree) return;
    allowedFolder(config, worktree.origin);
    await worktrees?.ensure(worktree, this.stopped);
  }

  /** Before each run. Throws if the agent does not start, or stays in a mode in which it does not ask. */
  async ensure(): Promise<void> {
    const { store, runtime, config } = this.context;
    const { agentId, cwd, worktree, agentSessionId: earlier, adopted } = store.session(this.id)!;
    const hasRun = () => store.unfinishedRuns(this.id) > 0;
    const agent = allowedAgent(config, agentId);
    requireAsking(config, agentId);
    const current = await runtime.ensureSession(this.id, {
      agent,
      asking: askingOf(config, agentId),
      deniesAll: permissionModeOf(config, agentId) === "deny-all",
      cwd: startingFolder(config, cwd, worktree),
      resume: earlier ?? undefined,
      onStarted: (process) => this.#change(() => store.setProcess(this.id, process)),
      onVersion: (version) => {
        const caveat = checkVersion(config, agentId, version);
        this.#untried = caveat ? { caveat, isTold: false } : undefined;
      },
      onChanged: (kind, { current }) => this.#changed(kind, current),
    });
    if (adopted && current !== earlier) {
      const reason = `${agentId} could not take up its session "${earlier}" in ${cwd}.`;
      throw new Failure("failed", reason, "Check the id, the agent and the folder.");
    }
    if (adopted) this.#change(() => store.setAgentSessionId(this.id, current));
    if (hasRun() && this.#untried?.isTold === false) {
      this.#note(this.#untried.caveat);
      this.#untried.isTold = true;
    }
    await this.#applySettings();
    if (current === earlier) return;
    const hadHistory = earlier !== null && store.hasHistory(earlier);
    if (hadHistory && !hasRun()) return; // The first run finds the same difference, and has someone to tell.
    this.#change(() => {
      store.setAgentSessionId(this.id, current);
      if (hadHistory) this.#note(`${agentId} could not take up its earlier session, so it starts afresh.`);
    });
  }

  async #applySettings(): Promise<void> {
    for (const kind of SETTING_KINDS) {
      const chosen = this.#stored(kind);
      if (chosen && this.#isUsable(kind, chosen)) await this.#set(kind, chosen);
      if (kind === "mode") await this.#restrain();
      // A choice made in the meantime is for the next run.
      if (this.#stored(kind) === chosen) this.#store(kind);
    }
  }

  /** The agent has changed a setting itself, as it does on leaving its plan mode. */
  async #changed(kind: SettingKind, value: string): Promise<void> {
    try {
      if (!this.#isUsable(kind, value)) {
        await this.#restrain();
        const left = `went into the mode "${value}", in which it does not ask`;
        this.#note(`${this.#agentId} ${left}, and is now in "${this.#present(kind)}".`);
      }
      this.#store(kind);
    } catch (error) {
      this.failRun(messageOf(error));
    }
  }

  async #restrain(): Promise<void> {
    const { modes: [mode] = [], gap } = askingOf(this.context.config, this.#agentId) ?? {};
    const asks = () => this.#isUsable("mode", this.#present("mode") ?? "");
    if (!mode || asks()) return;
    if (this.#present("mode")) await this.#set("mode", mode);
    // Of these it has been said that their permissionMode may not hold. That is not enough for "deny-all".
    const isWarnedOf = gap || this.#untried;
    if (asks() || (isWarnedOf && permissionModeOf(this.context.config, this.#agentId) !== "deny-all")) return;
    throw new Failure(
      "failed",
      `${this.#agentId} could not be put into the mode "${mode}", in which it asks.`,
      `Update it, or set acp.agents.${this.#agentId}.permissionMode to "approve-all".`,
    );
  }

  async #set(kind: SettingKind, value: string): Promise<void> {
    if (value === this.#present(kind)) return;
    await this.context.runtime.configure(this.id, kind, value).catch((error) =>
      this.#note(`${this.#agentId} did not take the ${kind} "${value}". ${messageOf(error)}`)
    );
  }

  #store(kind: SettingKind): void {
    const { store, runtime } = this.context;
    const setting = runtime.settings(this.id)[kind];
    if (setting) this.#change(() => store.setSettings(this.id, { [kind]: setting }));
  }

  #note(text: string): void {
    this.#change(() => note(this.context.store, this.id, text));
  }

  #change(work: () => void): void {
    if (!this.stopped.aborted) this.context.store.atomically(work);
  }

  get #agentId(): string {
    return this.context.store.session(this.id)!.agentId;
  }

  #stored(kind: SettingKind): string | undefined {
    return this.context.store.settingsOf(this.id)[kind]?.current;
  }

  #present(kind: SettingKind): string | undefined {
    return this.context.runtime.settings(this.id)[kind]?.current;
  }

  #isUsable(kind: SettingKind, value: string): boolean {
    return allowsSetting(this.context.config, this.#agentId, kind, value);
  }
}
