/** Lends a client's tools to that client's runs. Paths, approvals and commands are all decided by the client. */
import { join } from "node:path";
import { VERSION } from "../common/version.ts";
import { within } from "../common/waiting.ts";
import { block, toolsAllowed, verdictOn } from "./guard.ts";
import { type Api, type RunContext, serveMethod, type Tool } from "./host.ts";
import { NOT_CONNECTED } from "./lease.ts";
import { Leases, type Standing } from "./leases.ts";
import { allowsLongCalls, keptAlive } from "./long_calls.ts";
import { Offers } from "./offer.ts";
import { leaseIdOf, leaseTermsOf, offerOf, resultOf } from "./params.ts";
import {
  ATTACH,
  type Attached,
  DECLARED_TOOLS,
  DETACH,
  GUARDS_FILE,
  isAgentTool,
  isProjectTool,
  OFFER,
  OFFER_RESULT,
  PLUGIN_ID,
  PROTOCOL,
  RESULT,
  STATUS,
  type Status,
} from "./protocol.ts";

/** A digest of the plugin's files, which the build writes in. It tells two builds of one version apart. */
export const BUILD = "source";

const SPAWN_TOOL = "sessions_spawn";
const SPAWN_WAIT_MS = 5_000;
const DEEPEST_SUBAGENT = 16;

interface State {
  leases: Leases;
  offers: Offers;
  /** By call, the spawns of guarded runs that have not yet said which run they began. */
  spawns: Map<string, PromiseWithResolvers<void>>;
}

/** The gateway loads and registers a plugin several times. Copies of the same code share one state. */
function sharedState(api: Api): State {
  const key = Symbol.for(`${PLUGIN_ID} ${BUILD}`);
  const holder = globalThis as { [key]?: State };
  const path = join(api.runtime.state.resolveStateDir(), GUARDS_FILE);
  return holder[key] ??= { leases: new Leases(path), offers: new Offers(), spawns: new Map() };
}

function registerMethods(api: Api, { leases, offers }: State): void {
  async function status(): Promise<Status> {
    const { allowConversationAccess, allowPromptInjection } = api.config.plugins?.entries?.[PLUGIN_ID]?.hooks ?? {};
    const prompt = allowConversationAccess === true && allowPromptInjection !== false;
    const hooks = { prompt, longCalls: await allowsLongCalls() };
    return { protocol: PROTOCOL, version: VERSION, build: BUILD, hooks };
  }

  serveMethod(api, STATUS, "operator.read", status);
  serveMethod(api, ATTACH, "operator.write", async (request): Promise<Attached> => {
    const lease = leases.attach(leaseTermsOf(request.params), request);
    return { ...await status(), calls: lease.calls };
  });
  serveMethod(api, DETACH, "operator.write", ({ params }) => leases.get(leaseIdOf(params))?.end());
  serveMethod(api, RESULT, "operator.write", ({ params }) => {
    const { leaseId, callId, ...answer } = resultOf(params);
    leases.get(leaseId)?.answer(callId, answer);
  });
  serveMethod(api, OFFER, "operator.admin", async (request): Promise<Attached> => {
    const lease = offers.attach(offerOf(request.params), request);
    return { ...await status(), calls: lease.calls };
  });
  serveMethod(api, OFFER_RESULT, "operator.admin", ({ params }) => {
    const { leaseId, callId, ...answer } = resultOf(params);
    offers.get(leaseId)?.answer(callId, answer);
  });
}

function registerTools(api: Api, { leases, offers, spawns }: State): void {
  const { agent } = api.runtime;
  const agentOf = (sessionKey = "") => sessionKey.split(":")[1];
  const callKey = (sessionKey?: string, toolCallId?: string) => `${sessionKey} ${toolCallId}`;

  /** The session itself, and those that it descends from. */
  function lineageOf(sessionKey = ""): string[] {
    const keys = [sessionKey];
    // A subagent that the user can see has a dashboard's key.
    while (/^agent:[^:]+:(subagent|dashboard):/.test(keys.at(-1)!) && keys.length < DEEPEST_SUBAGENT) {
      const child = keys.at(-1)!;
      const parent = agent.session.getSessionEntry({ sessionKey: child, agentId: agentOf(child) })?.spawnedBy;
      if (!parent) break;
      keys.push(parent);
    }
    return keys;
  }

  async function standingOf({ runId, sessionKey }: RunContext): Promise<Standing | undefined> {
    const lineage = lineageOf(sessionKey);
    // A subagent may begin before the call that spawns it has returned.
    const pending = [...spawns].filter(([key]) => lineage[1] && key.startsWith(callKey(lineage[1], "")));
    if (pending.length > 0) await within(SPAWN_WAIT_MS, Promise.all(pending.map(([, { promise }]) => promise)));
    return leases.standingOf(runId, lineage.at(-1)!);
  }

  /** A coding agent would do for a guarded run what that may not do itself. */
  function isKeptFromAgents({ sessionKey = "", agentId = agentOf(sessionKey) }: RunContext): boolean {
    const isGuarded = leases.standingOf(undefined, sessionKey) !== undefined;
    const isReadOnly = agent.session.getSessionEntry({ sessionKey, agentId })?.permissionMode === "read-only";
    return isGuarded || isReadOnly || lineageOf(sessionKey).length > 1;
  }

  function lentTools({ sessionKey = "", agentId }: RunContext): Tool[] {
    if (leases.open.length === 0) return [];
    const lineage = [...lineageOf(sessionKey), ...sessionKey === "global" ? [`agent:${agentId}:main`] : []];
    const offered = leases.open.flatMap(({ terms }) => lineage.includes(terms.sessionKey) ? terms.tools : []);
    const tools = new Map(offered.map(({ name, description, parameters }): [string, Tool] => [name, {
      name,
      description,
      parameters,
      label: name,
      catalogMode: "direct-only",
      // The gateway does not tell a tool which run has called it, as it does the guard.
      execute(toolCallId, args, signal) {
        const lease = leases.open.find(({ admitted }) => admitted.delete(callKey(sessionKey, toolCallId)));
        if (!lease) return Promise.reject(new Error(NOT_CONNECTED));
        const isOfSubagent = lineage.slice(1).includes(lease.terms.sessionKey) && sessionKey !== "global";
        return keptAlive(sessionKey, lease.call({ toolCallId, sessionKey, isOfSubagent, tool: name, args }, signal));
      },
    }]));
    return [...tools.values()];
  }

  api.registerTool((run) => {
    const offered = offers.toolsFor(run.sessionKey ?? "");
    const tools = [...lentTools(run), ...offered.length > 0 && isKeptFromAgents(run) ? [] : offered];
    return tools.length > 0 ? tools : null;
  }, { names: DECLARED_TOOLS });

  api.on("before_prompt_build", async (_, run) => {
    const standing = await standingOf(run);
    if (!standing || standing.gatewayTools === "all") return undefined;
    return {
      appendSystemContext: standing.lease?.terms.instructions || NOT_CONNECTED,
      toolsAllow: toolsAllowed(standing),
    };
  });

  // The gateway blocks a call if this throws.
  api.on("before_tool_call", async (call, run) => {
    const standing = await standingOf(run);
    const key = callKey(run.sessionKey, run.toolCallId);
    if (isAgentTool(call.toolName)) {
      return standing || isKeptFromAgents(run) ? block("This run may not use coding agents.") : undefined;
    }
    if (isProjectTool(call.toolName)) {
      const isLent = standing?.lease?.terms.tools.some(({ name }) => name === call.toolName);
      return isLent ? void standing?.lease?.admitted.add(key) : block(NOT_CONNECTED);
    }
    const workspace = () =>
      agent.resolveAgentWorkspaceDir(api.config, run.agentId ?? agentOf(run.sessionKey) ?? "main");
    const verdict = standing && verdictOn(call, standing, workspace);
    if (standing && !verdict && call.toolName === SPAWN_TOOL) spawns.set(key, Promise.withResolvers());
    return verdict;
  });

  api.on("after_tool_call", ({ toolName, result }, { runId, sessionKey, toolCallId }) => {
    if (toolName !== SPAWN_TOOL) return;
    const standing = leases.standingOf(runId, lineageOf(sessionKey).at(-1)!);
    const childRunId = result?.details?.runId;
    // A subagent has the standing of the run that spawned it.
    if (standing && typeof childRunId === "string") leases.remember(childRunId, standing);
    spawns.get(callKey(sessionKey, toolCallId))?.resolve();
    spawns.delete(callKey(sessionKey, toolCallId));
  });
}

export function registerLending(api: Api): void {
  const state = sharedState(api);
  registerMethods(api, state);
  registerTools(api, state);
}
