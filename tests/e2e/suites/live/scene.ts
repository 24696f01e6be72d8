import { type Gateway, script, Workbench } from "../../../../harness/mod.ts";
import type { SessionOptions } from "../../../../harness/workbench.ts";
import { callAsOwner } from "../../../../harness/operator.ts";
import type { MockTelegram } from "../../../../harness/telegram.ts";
import { Thread } from "../bridge/scene.ts";

export type Steps = Record<string, (scene: LiveScene) => Promise<void>>;

export const slowly = (repeat: number) => ({ text: "w{i} ", repeat, delayMs: 60 });
export const words = (count: number) => Array.from({ length: count }, (_, i) => `w${i}`).join(" ");
export const timesIn = (text: string, part: string) => text.split(part).length - 1;

/** What one step works with: a workbench and a session key of its own. */
export class LiveScene extends Workbench {
  readonly key = `agent:main:shared-${crypto.randomUUID()}`;

  constructor(override readonly gateway: Gateway, readonly telegram: MockTelegram) {
    super(gateway);
  }

  /** A window on the step's session, or on `key`. */
  async window({ key = this.key, args = [], ...options }: SessionOptions & { key?: string } = {}): Promise<Thread> {
    const { editor, sessionId } = await this.session({ ...options, args: ["--session", key, ...args] });
    return new Thread(editor, sessionId, {});
  }

  /** The same after one turn, by which time it is known to be listening. */
  async readyWindow(options?: Parameters<LiveScene["window"]>[0]): Promise<Thread> {
    const thread = await this.window(options);
    await thread.say(script({ text: "Ready." }));
    return thread;
  }

  async load(sessionId: string, options: SessionOptions = {}): Promise<Thread> {
    const editor = this.editor(options);
    await editor.initialize(options.capabilities, options.client);
    const request = { sessionId, cwd: this.project, mcpServers: [] };
    return new Thread(editor, sessionId, await editor.request("session/load", request));
  }

  callAsOwner(method: string, params: object) {
    return callAsOwner(this.gateway, method, params);
  }
}

export const hears = (thread: Thread, text: string) =>
  thread.editor.until(() => thread.answer.includes(text), { what: text, timeoutMs: 45_000 });
