/** The server's replies, for a person. */
import { aboutDiff } from "../../agents/changes/latest_diff.ts";
import { undoneText } from "../../agents/changes/undo.ts";
import { type SessionReport, statusFieldsOf } from "../../agents/plane/report.ts";
import { type Args, NO_SESSIONS, noChoiceOf, type Results, STEERED, type Verb } from "../../agents/verbs.ts";
import { oneLine } from "../../terminal/inert.ts";

const WORDING: { [Name in Verb]: (result: Results[Name], args: Args[Name]) => string } = {
  spawn: ({ sessionId }) => sessionId,
  prompt: ({ sessionId }) => `Queued for session ${sessionId}.`,
  steer: ({ sessionId, steering }) => `Session ${sessionId}: ${STEERED[steering]}`,
  setting: ({ kind, value, choices }) =>
    value === null
      ? noChoiceOf(kind)
      : aligned(choices.map((each) => [each.value === value ? "*" : "", each.value, each.name])),
  choose: ({ sessionId, kind, value, warning = "" }) =>
    oneLine(`From the next task on, the ${kind} of session ${sessionId} is ${value}. ${warning}`.trim()),
  status(sessions, { session, closed }) {
    if (sessions.length === 0) return closed ? "No session is closed." : NO_SESSIONS;
    return session ? sessionInFull(sessions[0]!) : closed ? closedSessions(sessions) : sessionTable(sessions);
  },
  diff: aboutDiff,
  undo: (undone) => undoneText(undone, oneLine),
  resumable({ agentId, cwd, sessions }) {
    if (sessions.length === 0) return oneLine(`${agentId} has no session of its own in ${cwd}.`);
    const rows = sessions.map(({ agentSessionId, updatedAt, title }) => [agentSessionId, updatedAt, title]);
    return aligned([["AGENT'S OWN ID", "UPDATED", "TITLE"], ...rows]);
  },
  cancel: ({ sessionId, cancelled }) =>
    `Cancelled ${cancelled} ${cancelled === 1 ? "run" : "runs"} of session ${sessionId}.`,
  close: ({ sessionId, agentSessionId }) =>
    [`Closed session ${sessionId}.`, ...agentSessionId ? [ownId(agentSessionId)] : []].join("\n"),
  bind: ({ sessionId, conversation }) => `Bound ${conversation} to session ${sessionId}.`,
  unbind: ({ sessionId, conversation }) => `Unbound ${conversation} from session ${sessionId}.`,
  doctor: (checks) =>
    aligned(checks.map(({ name, ok, warning, detail }) => [!ok ? "FAIL" : warning ? "warn" : "ok", name, detail])),
};

export function worded<Name extends Verb>(
  { verb, args }: { verb: Name; args: Args[Name] },
  result: Results[Name],
): string {
  return WORDING[verb](result, args);
}

function sessionInFull(session: SessionReport): string {
  const { asking, lastRun } = session;
  const error = lastRun?.error ?? session.error;
  return [
    sessionTable([session]),
    aligned(statusFieldsOf(session)),
    session.agentSessionId && ownId(session.agentSessionId),
    asking &&
    `Asking ${asking.conversation ? `in ${asking.conversation}` : "in the attached editor"}: ${oneLine(asking.title)}`,
    error && `Error: ${oneLine(error)}`,
    lastRun?.answer.trim(),
  ].filter(Boolean).join("\n\n");
}

function closedSessions(sessions: SessionReport[]): string {
  return aligned([
    ["SESSION", "LABEL", "AGENT", "AGENT'S OWN ID", "LAST RUN", "FOLDER", "TASK"],
    ...sessions.map((
      { sessionId, label, agentId, agentSessionId, lastRun, cwd, task },
    ) => [sessionId, label, agentId, agentSessionId, lastRun?.state, cwd, task]),
  ]);
}

function ownId(agentSessionId: string): string {
  return `The agent's own session id: ${oneLine(agentSessionId)}`;
}

function sessionTable(sessions: SessionReport[]): string {
  return aligned([
    ["SESSION", "LABEL", "AGENT", "MODE", "STATE", "LAST RUN", "QUEUED", "FOLDER", "CONVERSATION", "TASK"],
    ...sessions.map((
      { sessionId, label, agentId, mode, state, asking, lastRun, queued, cwd, conversation, task },
    ) => [
      sessionId,
      label,
      agentId,
      mode,
      asking ? "asking" : state,
      lastRun?.state,
      `${queued}`,
      cwd,
      conversation,
      task,
    ]),
  ]);
}

function aligned(cells: (string | null | undefined)[][]): string {
  const rows = cells.map((row) => row.map((cell) => oneLine(cell ?? "-")));
  const width = (column: number) => Math.max(...rows.map((row) => row[column]!.length));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(width(column))).join("  ").trimEnd()).join("\n");
}
