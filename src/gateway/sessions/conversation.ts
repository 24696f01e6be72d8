/**
 * One session on the gateway, which may not exist there yet. It owns what is known of the session's row.
 *
 * A new one is created only when it is first used, so an editor that opens a thread for every window leaves no litter.
 * @module
 */
import * as z from "zod";
import { Failure } from "../../errors.ts";
import { maybeString } from "../../lenient.ts";
import { dialectOf, hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { isPassing, Refusal } from "../link/frames.ts";
import type { Agent } from "./catalog.ts";
import { describeSession } from "./directory.ts";
import { patchedRow, type SessionPatch, type SessionRow } from "./row.ts";

const fileListing = z.object({ root: maybeString, browser: z.unknown().optional() });

export interface ConversationOptions {
  key: string;
  agent: Agent | undefined;
  /** Undefined while the gateway has no such session. */
  row: SessionRow | undefined;
  /** Stands in for `agent` and `row` where the gateway could not be asked for them. `learn` then does that. */
  findAgent?(): Promise<Agent | undefined>;
  /** Where a new session's tools should run. An existing session is never moved. */
  folder: string;
  notice(text: string): void;
}

export class Conversation {
  readonly key: string;
  #agent: Agent | undefined;
  #isKnown: boolean;
  #stored: SessionRow | undefined;
  /** Options chosen before the gateway could safely be told. */
  #held: SessionPatch = {};
  #folder: string | undefined;
  #placing: Promise<void> | undefined;

  constructor(private readonly gateway: Gateway, private readonly options: ConversationOptions) {
    this.key = options.key;
    this.#agent = options.agent;
    this.#isKnown = !options.findAgent;
    this.#stored = options.row;
    this.#folder = options.row ? options.row.spawnedCwd : options.folder;
  }

  get agent(): Agent | undefined {
    return this.#agent;
  }

  get exists(): boolean {
    return this.#stored !== undefined;
  }

  get row(): SessionRow {
    return patchedRow(this.#stored ?? { key: this.key }, this.#held);
  }

  /** The folder on the gateway's host where tools run. */
  get root(): string {
    return this.#folder ?? this.agent?.workspace ?? "";
  }

  /** Comes before any change, so that a session which is only unknown is not taken for a new one. */
  async learn(): Promise<void> {
    if (this.#isKnown) return;
    [this.#agent] = await Promise.all([this.options.findAgent?.(), this.refresh()]);
    this.#isKnown = true;
  }

  async refresh(): Promise<void> {
    const row = await describeSession(this.gateway, this.key);
    // The gateway drops sessions that have long been idle. The next prompt then makes this one anew.
    if (this.#stored && !row) this.#placing = undefined;
    this.#stored = row;
    if (row) this.#folder = row.spawnedCwd;
  }

  async patch(patch: SessionPatch): Promise<void> {
    const hello = await this.gateway.ready();
    await this.learn();
    if (dialectOf(hello).createsSessions || this.#placing) await this.#place();
    else if (!this.exists) {
      if (!hasScope(hello, "operator.admin")) {
        throw new Failure("failed", "This gateway lets only an admin change options.", "Use a slash command instead.");
      }
      this.#held = { ...this.#held, ...patch };
      // Some editors set the default model on every new thread, which is no reason to make the session early.
      if (this.#held.model === this.agent?.model?.primary) delete this.#held.model;
      return;
    }
    await this.gateway.call("sessions.patch", { key: this.key, ...patch });
    await this.refresh();
  }

  async reset(): Promise<void> {
    if (!this.exists) return;
    await this.gateway.call("sessions.reset", { key: this.key });
    await this.refresh();
  }

  /** Makes this session as a copy of another. */
  async forkFrom(parentSessionKey: string, title: string | undefined): Promise<void> {
    await this.#place({ parentSessionKey, fork: true, displayName: title });
    await this.refresh();
  }

  /**
   * Readies the session for a prompt. Where a session must not exist before its first turn, that waits for
   * `afterSend`, unless the prompt would run with the wrong model or is a command that makes the session anyway.
   */
  async beforeSend({ title, isCommand }: { title?: string; isCommand: boolean }): Promise<void> {
    if (dialectOf(await this.gateway.ready()).createsSessions) await this.#place({ displayName: title });
    else if (isCommand || this.#held.model) await this.#place();
  }

  afterSend(): Promise<void> {
    return this.#place();
  }

  #place(creation: object = {}): Promise<void> {
    if (this.exists) return Promise.resolve();
    return this.#placing ??= this.#create(creation).catch((error) => {
      this.#placing = undefined;
      throw error;
    });
  }

  async #create(creation: object): Promise<void> {
    const { key, folder, notice } = this.options;
    const { createsSessions } = dialectOf(await this.gateway.ready());
    const make = (cwd?: string) => {
      if (createsSessions) return this.gateway.call("sessions.create", { key, ...creation, cwd });
      const patch = { ...this.#held, ...cwd && { spawnedCwd: cwd } };
      return Object.keys(patch).length > 0 && this.gateway.call("sessions.patch", { key, ...patch });
    };
    try {
      await make(folder);
      this.#folder = folder;
    } catch (error) {
      if (!(error instanceof Refusal) || isPassing(error)) throw error;
      await make();
      this.#folder = undefined;
      notice(`Tools run in ${this.root || "the agent's workspace"} on the gateway, not in ${folder}: ${whyNot(error)}`);
    }
    this.#stored = this.row;
    this.#held = {};
    if (!createsSessions && this.#folder && await this.#hostLacks(folder)) {
      notice(
        `The gateway's host has no folder ${folder}, so commands run in the folder where the gateway was started.`,
      );
    }
  }

  /** Gateway 2026.6.11 takes any folder, and for good. Only its file browser shows whether that exists. */
  async #hostLacks(folder: string): Promise<boolean> {
    const listed = await this.gateway.call("sessions.files.list", { sessionKey: this.key }, fileListing)
      .catch(() => undefined);
    return listed?.root === folder && !listed.browser;
  }
}

function whyNot(refusal: Refusal): string {
  if (refusal.missingScope) return `this device lacks the scope ${refusal.missingScope}.`;
  return refusal.error.message.includes("cwd is unavailable") ? "its host has no such folder." : refusal.reason;
}
