/** Gives a session's agent something to know that no person has said. It takes the scope operator.admin. */
import { Failure } from "../../common/errors.ts";
import { addressOf } from "../channels.ts";
import type { Gateway } from "../gateway.ts";
import { escapeDirectives } from "./directives.ts";

/** The gateway stores it with the row, which then counts as no person's message. */
export const REPORT_PROVENANCE = { kind: "inter_session", sourceTool: "claw-acp-agents" } as const;

export interface Report {
  sessionKey: string;
  /** The chat to which the agent's answer is posted, if any. */
  reference?: string;
  /** The stored row's key begins with it. */
  id: string;
  text: string;
}

/** It gets a turn of its own, after the one that is running. */
export async function sendReport(gateway: Gateway, { sessionKey, reference, id, text }: Report): Promise<void> {
  await gateway.call("chat.send", {
    sessionKey,
    idempotencyKey: id,
    // `<<<` begins the marks by which the gateway sets its own context apart.
    message: escapeDirectives(text).replace(/<(?=<<)/g, "<\u2060"),
    suppressCommandInterpretation: true,
    systemInputProvenance: REPORT_PROVENANCE,
    queueMode: "followup",
    ...reference && await routeTo(gateway, sessionKey, reference),
  });
}

/** Direct chats may share a session, whose last route is then someone else's. */
async function routeTo(gateway: Gateway, sessionKey: string, reference: string): Promise<object> {
  const found = await addressOf(gateway, sessionKey, reference);
  if (!found) throw new Failure("not_found", "The gateway no longer lists that conversation.");
  return {
    deliver: true,
    originatingChannel: found.channel,
    originatingAccountId: found.accountId,
    originatingTo: found.to,
    originatingThreadId: found.threadId,
  };
}
