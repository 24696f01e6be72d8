/** What a run can stop to ask of its user: an approval, or answers to questions. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";
import { dialectOf, hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import type { EventFrame } from "../link/frames.ts";
import type { Hello } from "../link/handshake.ts";

const decision = z.enum(["allow-once", "allow-always", "deny"]);

export type Decision = z.infer<typeof decision>;

const lifetime = { createdAtMs: maybeNumber, expiresAtMs: maybeNumber };

const approval = z.object({
  id: z.string(),
  ...lifetime,
  request: z.object({
    sessionKey: z.string(),
    runId: maybeString,
    toolCallId: maybeString,
    allowedDecisions: lenient(listOf(decision)),
    command: maybeString,
    cwd: maybeString,
    host: maybeString,
    warningText: maybeString,
    title: maybeString,
    description: maybeString,
  }),
}).transform(({ request, ...rest }) => ({
  is: "approval" as const,
  ...rest,
  ...request,
  allowedDecisions: request.allowedDecisions?.length ? request.allowedDecisions : decision.options,
}));

const question = z.object({
  questionId: z.string(),
  header: maybeString,
  question: z.string(),
  options: listOf(z.object({ label: z.string(), description: maybeString })),
  multiSelect: maybeBoolean,
  isOther: maybeBoolean,
  isSecret: maybeBoolean,
});

const questions = z.object({
  id: z.string(),
  ...lifetime,
  sessionKey: z.string(),
  runId: maybeString,
  questions: z.array(question),
}).transform((asked) => ({ is: "questions" as const, ...asked }));

/** What a subscriber without the admin scope gets of a chat's approval. It names neither the run nor the call. */
const sessionApproval = z.object({
  id: z.string(),
  ...lifetime,
  status: z.string(),
  presentation: z.object({
    kind: z.string(),
    allowedDecisions: listOf(decision),
    commandText: maybeString,
    warningText: maybeString,
    title: maybeString,
    description: maybeString,
  }),
});

function ofSession(
  { presentation, status: _, ...rest }: z.infer<typeof sessionApproval>,
  sessionKey: string,
): Approval {
  const { kind, commandText, ...fields } = presentation;
  return { is: "approval", ...rest, ...fields, sessionKey, command: commandText, sessionApprovalKind: kind };
}

export type Approval = z.infer<typeof approval> & { sessionApprovalKind?: string } & {
  /** The command would run on a gateway that does not see the user's folder. */
  onGateway?: true;
};
export type Question = z.infer<typeof question>;
export type UserRequest = Approval | z.infer<typeof questions>;

/** Question id → the chosen labels, or the user's own words. */
export type Answers = Record<string, string[]>;

const settled = z.object({ id: z.string() }).transform(({ id }) => ({ is: "settled" as const, id }));

export function userRequestEventOf({ event, payload }: EventFrame): UserRequest | z.infer<typeof settled> | undefined {
  if (event === "session.approval") {
    const { approval, sourceSessionKey = "" } =
      z.object({ approval: sessionApproval, sourceSessionKey: z.string() }).safeParse(payload).data ?? {};
    return approval?.status === "pending" ? ofSession(approval, sourceSessionKey) : settled.safeParse(approval).data;
  }
  if (event === "question.requested") return questions.safeParse(payload).data;
  if (event.endsWith(".approval.requested")) return approval.safeParse(payload).data;
  if (event === "question.resolved" || event.endsWith(".approval.resolved")) return settled.safeParse(payload).data;
}

/** All that waits for an answer and that this device may see. */
export async function readUserRequests(gateway: Gateway): Promise<UserRequest[]> {
  const hello = await gateway.ready();
  const approvals = (kind: string) =>
    hasScope(hello, "operator.approvals") ? gateway.call(`${kind}.approval.list`, {}, listOf(approval)) : [];
  const asked = dialectOf(hello).hasQuestions && hasScope(hello, "operator.questions")
    ? gateway.call("question.list", {}, z.object({ questions: listOf(questions) })).then((list) => list.questions)
    : [];
  return (await Promise.all([approvals("exec"), approvals("plugin"), asked])).flat();
}

/** An admin is told of every approval. Any other device has to ask for those of each session. */
export function needsSessionApprovals(hello: Hello): boolean {
  return dialectOf(hello).hasSessionApprovals && hasScope(hello, "operator.approvals") &&
    !hasScope(hello, "operator.admin");
}

const subscription = z.object({
  key: z.string(),
  approvalReplay: lenient(z.object({ approvals: listOf(sessionApproval.extend({ sourceSessionKey: maybeString })) })),
});

export async function readSessionApprovals(gateway: Gateway, sessionKey: string): Promise<Approval[]> {
  if (!needsSessionApprovals(await gateway.ready())) return [];
  const params = { key: sessionKey, includeApprovals: true };
  const { key, approvalReplay } = await gateway.call("sessions.messages.subscribe", params, subscription);
  return approvalReplay?.approvals.map(({ sourceSessionKey = key, ...each }) => ofSession(each, sourceSessionKey)) ??
    [];
}

export function decide(
  gateway: Gateway,
  { id, sessionApprovalKind: kind }: Approval,
  given: Decision,
): Promise<unknown> {
  if (kind) return gateway.callWithRetry("approval.resolve", { id, kind, decision: given });
  return gateway.callWithRetry(`${id.startsWith("plugin:") ? "plugin" : "exec"}.approval.resolve`, {
    id,
    decision: given,
  });
}

export function answer(gateway: Gateway, id: string, answers: Answers | undefined): Promise<unknown> {
  return gateway.callWithRetry("question.resolve", answers ? { id, answers: { answers } } : { id, cancel: true });
}
