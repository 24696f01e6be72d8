/** An editor's window on one thread: a running bridge, and what it has shown. */
import { setTimeout as delay } from "node:timers/promises";
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { choose, type Editor, RpcError, until, type Workbench } from "../../harness/mod.ts";
import { activityIn } from "../../src/client/session_facts.ts";
import { ACTIVITY } from "../../src/turn/meta.ts";
import { afterEarlierTurn, type ShownTurn, turnsOf } from "./transcript.ts";
import { UNWANTED } from "./turns.ts";

export type Leave = "allow_once" | "allow_always";

export interface WindowOptions {
  /** Without one, it has a line of its own to the gateway. */
  url?: string;
  /** Windows with the same home share a ledger. */
  home: string;
  drawsTerminals: boolean;
  /** With this, it lends the project's folder. */
  lending?: Leave;
}

const [UNREACHABLE, NOT_FOUND] = [503, -32002];
const RETRY_MS = 200;
/** Long enough for a gateway to drain and start again. */
export const OUTAGE_MS = 420_000;

export class Window {
  sessionId = "";
  isOpen = false;
  #updates: acp.SessionUpdate[] = [];
  /** The prompt that awaits its answer, as the editor drew it. */
  #pending: acp.SessionUpdate | undefined;

  private constructor(readonly editor: Editor, private readonly folder: string) {
    editor.handlers["session/update"] = ({ update }: acp.SessionNotification) => {
      this.#updates.push(update);
      if (this.#pending && activityIn(update).running === false) {
        this.#updates = afterEarlierTurn(this.#updates, this.#pending);
      }
    };
  }

  static async open(bench: Workbench, { url, home, drawsTerminals, lending }: WindowOptions): Promise<Window> {
    const editor = bench.editor({ url, home, args: lending ? ["--local"] : [], timeoutMs: OUTAGE_MS });
    if (lending) {
      editor.handlers["session/request_permission"] = (request: acp.RequestPermissionRequest) =>
        choose(request.toolCall.title?.includes(UNWANTED) ? "reject_once" : lending)(request);
    }
    await editor.initialize({ session: { notices: {} }, _meta: { terminal_output: drawsTerminals, [ACTIVITY]: true } });
    return new Window(editor, bench.project);
  }

  get turns(): ShownTurn[] {
    return turnsOf(this.#updates);
  }

  get notices(): string[] {
    return noticesIn(this.#updates);
  }

  /** What it has said since the last prompt. */
  get lastNotices(): string[] {
    const at = this.#updates.findLastIndex(({ sessionUpdate }) => sessionUpdate === "user_message_chunk");
    return noticesIn(this.#updates.slice(at + 1));
  }

  /** Whether it was loaded from the ledger alone. */
  get isOffline(): boolean {
    return this.notices.some((notice) => notice.includes("as it is stored here"));
  }

  async begin(): Promise<void> {
    this.sessionId = await patiently(() => this.editor.newSession(this.folder));
    this.isOpen = true;
  }

  /** False for a thread that nobody has. */
  async load(sessionId: string): Promise<boolean> {
    this.sessionId = sessionId;
    const load = () => {
      this.#updates = [];
      return this.editor.request("session/load", { sessionId, cwd: this.folder, mcpServers: [] });
    };
    return this.isOpen = await patiently(load).then(() => true, (error) => {
      if (error instanceof RpcError && error.code === NOT_FOUND) return false;
      throw error;
    });
  }

  async close(): Promise<void> {
    if (this.isOpen) await this.editor.request("session/close", { sessionId: this.sessionId });
    this.isOpen = false;
  }

  async prompt(text: string): Promise<string> {
    this.#updates.push(this.#pending = { sessionUpdate: "user_message_chunk", content: { type: "text", text } });
    const answering = this.editor.prompt(this.sessionId, text, { thinking: "low" });
    return (await answering.finally(() => this.#pending = undefined)).stopReason;
  }

  /** False if it came too late to join the turn. */
  async steer(text: string): Promise<boolean> {
    const { outcome } = await this.editor.request("_session/steering", {
      sessionId: this.sessionId,
      prompt: [{ type: "text", text }],
      _meta: { steering: { idleBehavior: "promptRequired" } },
    });
    return outcome !== "promptRequired";
  }

  /** A turn counts as running for a moment after its last words. */
  async rewind(): Promise<void> {
    await patiently(() => this.editor.prompt(this.sessionId, "/rewind"), /A turn is running/);
  }

  async suspend(ms: number): Promise<void> {
    this.editor.kill("SIGSTOP");
    await delay(ms);
    this.editor.kill("SIGCONT");
  }
}

const noticesIn = (updates: acp.SessionUpdate[]) =>
  updates.flatMap((update) => update.sessionUpdate === "notice" ? update.title : []);

/** Asks again, as a user would, while the gateway is unreachable or the refusal is a `passing` one. */
async function patiently<Result>(request: () => Promise<Result>, passing?: RegExp): Promise<Result> {
  const attempt = () =>
    request().then((result) => ({ result }), (error) => {
      if (!(error instanceof RpcError && (error.code === UNREACHABLE || passing?.test(error.message)))) throw error;
      return undefined;
    });
  return (await until(attempt, { what: `${request}`, intervalMs: RETRY_MS, timeoutMs: OUTAGE_MS })).result;
}
