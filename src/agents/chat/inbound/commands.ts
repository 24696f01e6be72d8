/** Carries out a control word. Each gives the lines of its reply, and none where the plane posts the outcome itself. */
import type { Setting } from "../../../client/session_facts.ts";
import { Failure } from "../../../common/errors.ts";
import { aboutDiff, latestDiff } from "../../changes/latest_diff.ts";
import type { Check } from "../../check.ts";
import type { Answer } from "../../plane/pending_permissions.ts";
import { type SessionReport, statusFieldsOf } from "../../plane/report.ts";
import { closingWords, displayName } from "../../plane/wording.ts";
import type { SettingKind, Steering } from "../../runtime/runtime.ts";
import { shortCode } from "../outbound/wording.ts";
import { type Control, FULL_HELP, isLater, type SessionControl } from "./control_words.ts";
import { spawnFromChat } from "./spawning.ts";
import { type ChatRequest, giveTask, type InboundContext } from "./tasks.ts";

export async function runControl(context: InboundContext, request: ChatRequest, control: Control): Promise<string[]> {
  switch (control.word) {
    case "help":
      return [FULL_HELP];
    case "doctor":
      return (await context.checks()).map(checkLine);
    case "sessions": {
      const lines = context.plane.status().map((each) => sessionLine(each, request.conversation));
      return lines.length > 0 ? lines : ["No session is open."];
    }
    case "spawn":
      return await spawnFromChat(context, request, control);
    case "diff":
      return sendDiff(context, request, control.session);
    case "decide":
      return [decide(context, request, control.answer)];
    default:
      return await controlSession(context, request, control);
  }
}

async function controlSession(
  context: InboundContext,
  request: ChatRequest,
  control: SessionControl,
): Promise<string[]> {
  const { plane, checkpoints } = context;
  const { conversation, key } = request;
  const { word, session } = control;
  const bound = plane.store.bindingAt(conversation)?.sessionId;
  const sessions = session ? [plane.find(session).id] : bound ? [bound] : checkpoints.sessionsAt(conversation);
  const [id, another] = sessions;
  if (!id) throw new Failure("not_found", "No session is open here.", "Start one with `/agent spawn`.");
  if (word === "status") return sessions.flatMap((each) => plane.status(each)).map(statusLine);
  if (another) {
    const forms = sessions.map((id) => `\`/agent ${word} --session ${id}\``);
    throw new Failure("invalid", "Several sessions are open here.", `Name one: ${forms.join(", ")}.`);
  }
  switch (control.word) {
    case "prompt": {
      const lines = await giveTask(context, request, id, control.text);
      return lines.length > 0 || id === bound ? lines : ["Working on it."];
    }
    case "steer":
      return [STEERED[plane.steer(key, id, control.text, conversation).steering]];
    case "model":
    case "mode":
      return control.value
        ? choose(context, key, id, control.word, control.value)
        : settingLines(control.word, plane.settings(id)[control.word]);
    case "cancel":
      return plane.cancel(key, id).cancelled === 0 ? ["Nothing is running."] : [];
    default:
      plane.close(key, id);
      return id === bound ? [] : [closingWords(plane.find(id))];
  }
}

/** The session may be closed by now, as one that did a single task is. */
function sendDiff(
  { plane, checkpoints }: InboundContext,
  { conversation, key }: ChatRequest,
  session?: string,
): string[] {
  const { store } = plane;
  const id = session
    ? plane.find(session).id
    : store.bindingAt(conversation)?.sessionId ?? checkpoints.lastToReport(conversation);
  if (!id) return ["No run has ended here."];
  const found = latestDiff(store, id);
  if (!found.runId) return [aboutDiff(found)];
  // The gateway takes plain text under few endings, and .diff is none of them.
  const file = { name: `${id}.diff.txt`, ...found.diff };
  store.once(key, () => store.append({ sessionId: id, conversation }, { type: "note", text: aboutDiff(found), file }));
  return [];
}

function choose({ plane }: InboundContext, key: string, id: string, kind: SettingKind, wanted: string): string[] {
  const { value, warning } = plane.choose(key, id, kind, wanted);
  return [`From the next task on, the ${kind} is ${shortCode(value)}.`, ...warning ? [warning] : []];
}

function decide(
  { plane, checkpoints }: InboundContext,
  { conversation, key, message: { origin, writtenAt } }: ChatRequest,
  answer: Answer,
): string {
  const nothingOpen = "No permission request is open.";
  if (!plane.status().some(({ asking }) => asking?.conversation === conversation)) return nothingOpen;
  const { asked } = checkpoints.of(conversation).outbound;
  const hasSeenIt = asked && isLater({ messageId: origin?.messageId, at: writtenAt }, asked) &&
    !plane.store.eventsFor(conversation, asked.seq).some(({ event }) => event.type === "permission_asked");
  if (!hasSeenIt) return "That was written before the open request was posted. Read the request, then answer again.";
  const title = plane.answerFromChat(key, conversation, answer);
  return title === null ? nothingOpen : `${answer === "deny" ? "Denied" : "Approved"}: ${shortCode(title)}`;
}

/** What the server knows, in lines for a chat. No I/O. */

/** An agent may offer hundreds of models. */
const MOST_CHOICES = 30;

export const STEERED: Record<Steering | "queued", string> = {
  joined: "Passed to the running task.",
  interrupted: "This agent takes no words while it works, so it is interrupted and goes on with yours.",
  queued: "The agent is not at work, so that is queued as a task.",
};

const nameOf = (session: SessionReport) => shortCode(displayName({ ...session, id: session.sessionId }));

export function statusLine(session: SessionReport): string {
  const { state, cwd, queued, asking, error } = session;
  return [
    `${nameOf(session)} is ${state} in ${shortCode(cwd)}.`,
    ...statusFieldsOf(session).map(([name, value]) => `${name}: ${shortCode(value)}.`),
    queued > 0 && `Queued: ${queued}.`,
    asking && `It asks for permission: ${shortCode(asking.title)}.`,
    session.agentSessionId && `The agent's own session id: ${shortCode(session.agentSessionId)}.`,
    error && `Last error: ${shortCode(error)}`,
  ].filter(Boolean).join(" ");
}

export function sessionLine(session: SessionReport, here: string): string {
  const { state, asking, cwd, conversation } = session;
  const bound = conversation === here ? ", bound here" : conversation ? ", bound elsewhere" : "";
  return `${nameOf(session)}: ${asking ? "asking" : state} in ${shortCode(cwd)}${bound}`;
}

export function checkLine({ ok, name, detail }: Check): string {
  return `${ok ? "✓" : "✗"} ${shortCode(name)} ${detail}`;
}

export function settingLines(kind: SettingKind, setting: Setting | undefined): string[] {
  if (!setting) return [`The agent has offered no choice of ${kind}.`];
  const { current, choices } = setting;
  const more = choices.length > MOST_CHOICES ? `, and ${choices.length - MOST_CHOICES} more` : "";
  const shown = choices.slice(0, MOST_CHOICES).map(({ value }) => shortCode(value));
  return [`The ${kind} is ${shortCode(current)}.`, `\`/agent ${kind} NAME\` sets one of: ${shown.join(", ")}${more}.`];
}
