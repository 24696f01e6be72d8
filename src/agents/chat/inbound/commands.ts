/** Carries out a control word. Each gives the lines of its reply, and none where the plane posts the outcome itself. */
import type { Check } from "../../../common/checks.ts";
import { Failure } from "../../../common/errors.ts";
import { aboutDiff } from "../../changes/latest_diff.ts";
import { undoneText } from "../../changes/undo.ts";
import { type SessionReport, statusFieldsOf } from "../../plane/report.ts";
import { closingWords, displayName } from "../../plane/wording.ts";
import { NO_SESSIONS, noChoiceOf, type Results, STEERED, VERBS } from "../../verbs.ts";
import { shortCode } from "../outbound/wording.ts";
import { type Control, FULL_HELP, type SessionControl } from "./control_words.ts";
import { decide } from "./replies.ts";
import { resume } from "./resuming.ts";
import { spawnFromChat } from "./spawning.ts";
import { type ChatRequest, giveTask, type InboundContext, taskOf } from "./tasks.ts";

/** An agent may offer hundreds of models. */
const MOST_CHOICES = 30;

export async function runControl(context: InboundContext, request: ChatRequest, control: Control): Promise<string[]> {
  switch (control.word) {
    case "help":
      return [FULL_HELP];
    case "doctor":
      return (await context.checks()).map(checkLine);
    case "sessions": {
      const lines = context.plane.status().map((each) => sessionLine(each, request.conversation));
      return lines.length > 0 ? lines : [NO_SESSIONS];
    }
    case "spawn":
      return await spawnFromChat(context, request, control);
    case "diff":
      return sendDiff(context, request, control.session);
    case "undo":
      return await undo(context, request, control.session);
    case "resume":
      return await resume(context, request, control);
    case "decide":
      return [decide(context, request, control)];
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
  const [id] = sessions;
  if (!id) throw new Failure("not_found", "No session is open here.", "Start one with `/agent spawn`.");
  if (word === "status") return sessions.flatMap((each) => plane.status(each)).map(statusLine);
  const caller = { plane, key, replyTo: conversation };
  switch (control.word) {
    case "prompt": {
      const lines = await giveTask(context, request, id, control.text);
      return lines.length > 0 || id === bound ? lines : ["Working on it."];
    }
    case "steer":
      return [STEERED[VERBS.steer(caller, { session: id, task: taskOf(request.message, control.text) }).steering]];
    case "model":
    case "mode":
      return control.value
        ? chosenLines(VERBS.choose(caller, { session: id, kind: control.word, value: control.value }))
        : settingLines(VERBS.setting(caller, { session: id, kind: control.word }));
    case "cancel":
      return VERBS.cancel(caller, { session: id }).cancelled === 0 ? ["Nothing is running."] : [];
    default:
      VERBS.close(caller, { session: id });
      return id === bound ? [] : [closingWords(plane.find(id))];
  }
}

/** The session whose work the chat has seen last. It may be closed by now, as one that did a single task is. */
function lastAtWork({ plane: { store }, checkpoints }: InboundContext, conversation: string): string {
  const id = store.bindingAt(conversation)?.sessionId ?? checkpoints.lastToReport(conversation);
  if (id) return id;
  throw new Failure("not_found", "No run has ended here.");
}

async function undo(context: InboundContext, { conversation, key }: ChatRequest, session?: string): Promise<string[]> {
  const caller = { plane: context.plane, key, replyTo: conversation };
  return [undoneText(await VERBS.undo(caller, { session: session ?? lastAtWork(context, conversation) }), shortCode)];
}

function sendDiff(context: InboundContext, { conversation, key }: ChatRequest, session?: string): string[] {
  const { plane, plane: { store } } = context;
  const found = VERBS.diff({ plane, key }, { session: session ?? lastAtWork(context, conversation) });
  const id = found.sessionId;
  if (!found.runId) return [aboutDiff(found)];
  // The gateway takes plain text under few endings, and .diff is none of them.
  const file = { name: `${id}.diff.txt`, ...found.diff };
  store.once(key, () => store.append({ sessionId: id, conversation }, { type: "note", text: aboutDiff(found), file }));
  return [];
}

const nameOf = (session: SessionReport) => shortCode(displayName({ ...session, id: session.sessionId }));

function statusLine(session: SessionReport): string {
  const { state, cwd, queued, asking, error } = session;
  return [
    `${nameOf(session)} is ${state} in ${shortCode(cwd)}.`,
    ...statusFieldsOf(session).map(([name, value]) => `${name}: ${shortCode(value)}.`),
    queued > 0 && `Queued: ${queued}.`,
    asking &&
    `It asks${asking.type === "permission" ? " for permission" : ""} (#${asking.number}): ${shortCode(asking.title)}.`,
    session.agentSessionId && `The agent's own session id: ${shortCode(session.agentSessionId)}.`,
    error && `Last error: ${shortCode(error)}`,
  ].filter(Boolean).join(" ");
}

function sessionLine(session: SessionReport, here: string): string {
  const { state, asking, cwd, conversation, task } = session;
  const bound = conversation === here ? ", bound here" : conversation ? ", bound elsewhere" : "";
  const about = task ? `, on ${shortCode(task)}` : "";
  return `${nameOf(session)}: ${asking ? "asking" : state} in ${shortCode(cwd)}${bound}${about}`;
}

function checkLine({ ok, name, detail }: Check): string {
  return `${ok ? "✓" : "✗"} ${shortCode(name)} ${detail}`;
}

function chosenLines({ kind, value, warning }: Results["choose"]): string[] {
  return [`From the next task on, the ${kind} is ${shortCode(value)}.`, ...warning ? [warning] : []];
}

function settingLines({ kind, value: current, choices }: Results["setting"]): string[] {
  if (current === null) return [noChoiceOf(kind)];
  const more = choices.length > MOST_CHOICES ? `, and ${choices.length - MOST_CHOICES} more` : "";
  const shown = choices.slice(0, MOST_CHOICES).map(({ value }) => shortCode(value));
  return [`The ${kind} is ${shortCode(current)}.`, `\`/agent ${kind} NAME\` sets one of: ${shown.join(", ")}${more}.`];
}
