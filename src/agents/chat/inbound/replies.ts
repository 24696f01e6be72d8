/** What the server knows, in lines for a chat. No I/O. */
import type { Setting } from "../../../client/session_facts.ts";
import type { Check } from "../../check.ts";
import { type SessionReport, statusFieldsOf } from "../../plane/report.ts";
import { displayName } from "../../plane/wording.ts";
import type { SettingKind, Steering } from "../../runtime/runtime.ts";
import { shortCode } from "../outbound/wording.ts";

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
