/** `/agent resume`: the sessions that an agent began in its own terminal, and going on with one. */
import { Failure } from "../../../common/errors.ts";
import { originOf } from "../../policy/allowlist.ts";
import { VERBS } from "../../verbs.ts";
import { shortCode } from "../outbound/wording.ts";
import type { Resume, Spawn } from "./control_words.ts";
import { spawnFromChat } from "./spawning.ts";
import type { ChatRequest, InboundContext } from "./tasks.ts";

/** Gives what the chat is to be told. */
export function resume(context: InboundContext, request: ChatRequest, { number, spawn }: Resume): Promise<string[]> {
  if (number === undefined) return list(context, request, spawn);
  const { agentId, cwd, sessions = [] } = context.checkpoints.of(request.conversation).inbound.resumable ?? {};
  const resumeSessionId = sessions[number - 1]?.agentSessionId;
  if (resumeSessionId) return spawnFromChat(context, request, { ...spawn, agentId, cwd, resumeSessionId });
  throw new Failure("not_found", `There is no session ${number} in the last list here.`, "See `/agent resume`.");
}

/** A bound chat is shown those of its own agent and folder, unless it names others. */
async function list(
  { plane, checkpoints }: InboundContext,
  { conversation, key }: ChatRequest,
  wanted: Spawn,
): Promise<string[]> {
  const binding = plane.store.bindingAt(conversation);
  const bound = binding && plane.find(binding.sessionId);
  const query = { agentId: wanted.agentId ?? bound?.agentId, cwd: wanted.cwd ?? (bound && originOf(bound)) };
  const resumable = await VERBS.resumable({ plane, key }, query);
  checkpoints.change(conversation, { inbound: { resumable } });
  const { agentId, cwd, sessions } = resumable;
  if (sessions.length === 0) return [`${shortCode(agentId)} has no session of its own in ${shortCode(cwd)}.`];
  return [
    `\`/agent resume N\` goes on with one of these, which ${shortCode(agentId)} began in ${shortCode(cwd)}:`,
    ...sessions.map(({ title, agentSessionId, updatedAt }, index) =>
      `${index + 1}. ${shortCode(title ?? agentSessionId)}${updatedAt ? `, ${shortCode(updatedAt.slice(0, 10))}` : ""}`
    ),
  ];
}
