/** The ACP client as one session sees it: what it can draw, and the way to it. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { ACTIVITY, TURN_EVENT } from "../turn/meta.ts";
import { type Client, type ClientProfile, UNKNOWN_CLIENT } from "./clients.ts";
import { Dividers, noticeUpdates, type Severity } from "./notices.ts";

type Request = Exclude<acp.ClientRequestMethod, `mcp/${string}`>;
/** `Omit` over each member of a union. */
type Unaddressed<Params> = Params extends unknown ? Omit<Params, "sessionId"> : never;

const FILE_WAIT_MS = 1_000;

/** Not every editor uses ACP's code for a missing file. */
export function isMissingFile(error: unknown): boolean {
  return error instanceof acp.RequestError &&
    (error.code === -32002 || /ENOENT|no such file/i.test(error.message + JSON.stringify(error.data)));
}

export class Editor {
  readonly #dividers = new Dividers();
  #onUpdate: ((update: acp.SessionUpdate) => void) | undefined;

  constructor(
    private readonly client: acp.AgentContext,
    readonly capabilities: Client,
    readonly sessionId: string,
  ) {}

  get drawsTerminals(): boolean {
    return this.capabilities._meta?.terminal_output === true;
  }

  get readsTurnEvents(): boolean {
    return this.capabilities._meta?.[TURN_EVENT] === true;
  }

  get profile(): ClientProfile {
    return this.capabilities.profile ?? UNKNOWN_CLIENT;
  }

  /** A failure to write means that the editor has gone, which ends the bridge by another route. */
  update(update: acp.SessionUpdate): void {
    if (this.profile.joinsMessages) this.#dividers.before(update).forEach((divider) => this.#send(divider));
    this.#send(update);
    this.#onUpdate?.(update);
  }

  #send(update: acp.SessionUpdate): void {
    this.client.notify("session/update", { sessionId: this.sessionId, update }).catch(() => {});
  }

  /** `watcher` is told of each update once it has been sent. */
  onUpdate(watcher: (update: acp.SessionUpdate) => void): void {
    this.#onUpdate = watcher;
  }

  /** What ACP has no update for, and only to a client that has asked for it. */
  activity(news: { connected: boolean } | { turn: string; running: boolean }): void {
    if (this.capabilities._meta?.[ACTIVITY] !== true) return;
    this.update({ sessionUpdate: "session_info_update", _meta: { [ACTIVITY]: news } });
  }

  /** A word from the bridge itself. It is marked as such, and is not stored. */
  notice(text: string, severity: Severity = "info"): void {
    for (const update of this.noticeOf(text, severity)) this.update(update);
  }

  noticeOf(text: string, severity: Severity = "info"): acp.SessionUpdate[] {
    return noticeUpdates(text, severity, this.capabilities.session?.notices ? "notice" : this.profile.notices);
  }

  /** agent-shell's own way to take a turn that it did not ask for. Its reply comes only after `endPush`. */
  beginPush(): void {
    this.client.request("session/push", { sessionId: this.sessionId }).catch(() => {});
  }

  endPush(): void {
    const params = { sessionId: this.sessionId, update: { sessionUpdate: "session_push_end" } };
    this.client.notify("session/update" as string, params).catch(() => {});
  }

  /** False also where the editor cannot tell, or does not in time. */
  async lacksFile(path: string): Promise<boolean> {
    if (!this.capabilities.fs?.readTextFile) return false;
    const reading = this.request("fs/read_text_file", { path, line: 1, limit: 1 }, AbortSignal.timeout(FILE_WAIT_MS));
    return await reading.then(() => false, isMissingFile);
  }

  /** When `signal` aborts, the editor is told, and the wait ends whether or not it replies. */
  request<Method extends Request>(
    method: Method,
    params: Unaddressed<acp.ClientRequestParamsByMethod[Method]>,
    signal?: AbortSignal,
  ): Promise<acp.ClientRequestResponsesByMethod[Method]> {
    const options = { cancellationSignal: signal, stopWaitingOnCancel: true };
    return this.client.request(method as string, { sessionId: this.sessionId, ...params }, options);
  }
}
