/** One turn's tools while they are on offer. It watches the turn's run, and serves the calls that its guard admits. */
import * as z from "zod";
import type { Approval } from "../../gateway/turns/approvals.ts";
import type { Watcher } from "../../gateway/router.ts";
import { signalOf } from "../../gateway/turns/signals.ts";
import { Guard } from "../../tool-host/guard.ts";
import { CALL_TOOL, type Invocation, PREPARE_COMMAND, RUN_COMMAND } from "../../tool-host/protocol.ts";
import type { Editor } from "../editor.ts";
import { commandRequest, planOf, runInTerminal } from "./terminal.ts";
import type { EditorTool } from "./tool.ts";

export type Work = (signal: AbortSignal) => Promise<object>;

export interface LeaseOptions {
  editor: Editor;
  folder: string;
  nodeId: string;
  sessionKey: string;
  tools: EditorTool[];
  runsCommands: boolean;
}

const mcpAddress = z.object({ server: z.string(), tool: z.string() });

export class ActiveLease {
  readonly guard: Guard;
  /** Called when `claim` may accept a call that it refused before. */
  onAuthorized: () => void = () => {};
  readonly #ended = new AbortController();
  readonly #working = new Set<Promise<unknown>>();
  /** The id of a call or of an approval → the tool call that the editor shows for it. */
  readonly #shownAs = new Map<string, string | undefined>();

  constructor(readonly options: LeaseOptions) {
    this.guard = new Guard(options.nodeId, options.sessionKey);
  }

  readonly watch: Watcher = (frame, runId) => {
    const signal = signalOf(frame);
    if (signal?.is === "tool_result") this.guard.toolEnded(signal.id);
    if (signal?.is !== "tool_start") return;
    this.guard.toolStarted({ runId, callId: signal.id, name: signal.name });
    this.#shownAs.set(signal.id, signal.parentId ?? signal.id);
    this.onAuthorized();
  };

  commandAllowed(approval: Approval): void {
    this.guard.commandAllowed(approval);
    this.#shownAs.set(approval.id, approval.toolCallId);
    this.onAuthorized();
  }

  /** What there is to do for a call, if it is this turn's. A call is claimed only once. */
  claim(call: Invocation): Work | undefined {
    const work = call.command === CALL_TOOL ? this.#claimTool(call) : this.#claimCommand(call);
    return work && ((signal) => {
      const working = work(AbortSignal.any([signal, this.#ended.signal]));
      this.#working.add(working);
      return working.finally(() => this.#working.delete(working));
    });
  }

  /** Stops what is under way, and resolves when its terminals are released. */
  async end(): Promise<void> {
    this.#ended.abort();
    await Promise.allSettled(this.#working);
  }

  #claimTool(call: Invocation): Work | undefined {
    const { tools } = this.options;
    const names = this.guard.claimCall(call, tools.map(({ name }) => name));
    // Names that the gateway has cut short may fit several tools. Only MCP tools have such names, and their calls say which.
    const address = mcpAddress.safeParse(call.params).data;
    const tool = tools.find(({ name, mcp }) =>
      names.includes(name) && (!mcp || (mcp.server.trim() === address?.server && mcp.tool.trim() === address.tool))
    );
    const toolCallId = this.#shownAs.get(call.callId ?? "") ?? call.id;
    return tool && ((signal) => tool.serve(call.params, { toolCallId, call: signal, turn: this.#ended.signal }));
  }

  #claimCommand({ command, params }: Invocation): Work | undefined {
    const { editor, folder, runsCommands } = this.options;
    const request = runsCommands ? commandRequest.safeParse(params).data : undefined;
    if (!request) return undefined;
    if (command === PREPARE_COMMAND && this.guard.mayPlanCommand(request.sessionKey)) {
      return () => Promise.resolve(planOf(request, folder));
    }
    if (command === RUN_COMMAND && request.approved && this.guard.claimCommand(request.runId, request.sessionKey)) {
      const toolCallId = this.#shownAs.get(request.runId ?? "");
      return (signal) => runInTerminal(request, { editor, folder, toolCallId }, signal);
    }
  }
}
