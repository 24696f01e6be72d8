/** The ACP client as one session sees it: what it can draw, and the way to it. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { TURN_EVENT } from "../turn/meta.ts";

type Request = Exclude<acp.ClientRequestMethod, `mcp/${string}`>;
/** `Omit` over each member of a union. */
type Unaddressed<Params> = Params extends unknown ? Omit<Params, "sessionId"> : never;

/** These show a permission request as "allow or deny", whatever its options are called, and cannot declare that. */
const HIDES_OPTION_NAMES = /^(CodeCompanion|acpx)\b/i;

/** What a client declares, and what is known of it by name. */
export function capabilitiesOf({ clientCapabilities, clientInfo }: acp.InitializeRequest): acp.ClientCapabilities {
  const hidesOptionNames = HIDES_OPTION_NAMES.test(clientInfo?.name ?? "");
  return { ...clientCapabilities, _meta: { ...clientCapabilities?._meta, hidesOptionNames } };
}

export class Editor {
  constructor(
    private readonly client: acp.AgentContext,
    readonly capabilities: acp.ClientCapabilities,
    readonly sessionId: string,
  ) {}

  get drawsTerminals(): boolean {
    return this.capabilities._meta?.terminal_output === true;
  }

  get readsTurnEvents(): boolean {
    return this.capabilities._meta?.[TURN_EVENT] === true;
  }

  get showsOptionNames(): boolean {
    return !this.capabilities._meta?.hidesOptionNames;
  }

  /** A failure to write means that the editor has gone, which ends the bridge by another route. */
  update(update: acp.SessionUpdate): void {
    this.client.notify("session/update", { sessionId: this.sessionId, update }).catch(() => {});
  }

  /** A word from the bridge itself. It is never answer text, and is not stored. */
  notice(text: string, severity: "info" | "warning" = "info"): void {
    if (this.capabilities.session?.notices) return this.update({ sessionUpdate: "notice", severity, title: text });
    const content = { type: "text" as const, text: `\n[claw-acp] ${text}\n` };
    this.update({ sessionUpdate: "agent_thought_chunk", messageId: crypto.randomUUID(), content });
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
