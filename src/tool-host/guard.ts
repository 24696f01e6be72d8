/**
 * Decides whether a call that reaches our node belongs to one turn of ours. No I/O.
 *
 * The gateway offers our tools to every session, and any client that may write can send a call with a session key
 * of its choice. So a call is served only against something seen in a run that this bridge began, and only once.
 * @module
 */

export interface ToolStart {
  runId: string | undefined;
  callId: string;
  name: string;
}

export class Guard {
  readonly #runs = new Set<string>();
  /** Call id → the tool's name in its start event, while that call may still be served. */
  readonly #started = new Map<string, string>();
  readonly #allowed = new Set<string>();
  readonly #seen = new Set<string>();

  constructor(private readonly nodeId: string, private readonly sessionKey: string) {}

  /** This bridge is sending a prompt under this id. */
  runBegun(runId: string): void {
    this.#runs.add(runId);
  }

  toolStarted({ runId, callId, name }: ToolStart): void {
    if (this.#isFirstSight(runId, `call ${callId}`)) this.#started.set(callId, name);
  }

  toolEnded(callId: string): void {
    this.#started.delete(callId);
  }

  /** The user of this editor has allowed a command. An approval given anywhere else does not count. */
  commandAllowed(approval: { id: string; runId?: string }): void {
    if (this.#isFirstSight(approval.runId, `approval ${approval.id}`)) this.#allowed.add(approval.id);
  }

  /** Those of `offered` that this call may be. Any name comes from the start event, never from the call. */
  claimCall(call: { callId?: string; sessionKey?: string }, offered: readonly string[]): string[] {
    const started = this.#started.get(call.callId ?? "");
    if (started === undefined || call.sessionKey !== this.sessionKey) return [];
    const names = offered.filter((name) => this.#isCalled(name, started));
    if (names.length > 0) this.#started.delete(call.callId ?? "");
    return names;
  }

  /** Planning a command runs nothing, and only leads to an approval. It still takes an open `exec` of ours. */
  mayPlanCommand(sessionKey: string | undefined): boolean {
    return sessionKey === this.sessionKey && this.#started.values().some((name) => name === "exec");
  }

  claimCommand(approvalId: string | undefined, sessionKey: string | undefined): boolean {
    return sessionKey === this.sessionKey && this.#allowed.delete(approvalId ?? "");
  }

  #isFirstSight(runId: string | undefined, what: string): boolean {
    if (runId === undefined || !this.#runs.has(runId) || this.#seen.has(what)) return false;
    this.#seen.add(what);
    return true;
  }

  /** When two nodes publish one name, the gateway puts the start of each node's id before it, and cuts it to 64. */
  #isCalled(published: string, started: string): boolean {
    const [, idStart, rest] = started.match(/^(?:node_)?([0-9a-f]{27,32})_(.+)/) ?? [];
    if (started === published || !idStart || !rest) return started === published;
    return this.nodeId.startsWith(idStart) && (started.length < 64 ? published === rest : published.startsWith(rest));
  }
}
