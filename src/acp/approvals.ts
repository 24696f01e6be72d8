/** Puts a run's approvals and questions to the user, in the best form that the editor has. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { titleOnGateway } from "../gateway/tools/gateway_disk.ts";
import type { Answers, Approval, Decision, Question } from "../gateway/turns/approvals.ts";
import type { User } from "../gateway/turns/pending_approvals.ts";
import { codeBlock, inlineCode } from "../turn/markdown.ts";
import type { Editor } from "./editor.ts";
import { terminalContent, textContent } from "./projector.ts";

export const CHOICES: Record<Decision, acp.PermissionOption> = {
  "allow-once": { optionId: "allow-once", name: "Allow once", kind: "allow_once" },
  "allow-always": { optionId: "allow-always", name: "Always allow", kind: "allow_always" },
  deny: { optionId: "deny", name: "Deny", kind: "reject_once" },
};

const selection = z.object({ outcome: z.object({ outcome: z.literal("selected"), optionId: z.string() }) });
const acceptedForm = z.object({ action: z.literal("accept"), content: z.record(z.string(), z.unknown()) });

/** The id of the option that the user chose. Any other reply, however malformed, is no choice. */
export async function choose(
  editor: Editor,
  toolCall: acp.ToolCallUpdate,
  options: acp.PermissionOption[],
  signal: AbortSignal,
): Promise<string | undefined> {
  const reply = await editor.request("session/request_permission", { toolCall, options }, signal);
  return selection.safeParse(reply).data?.outcome.optionId;
}

/** Asks about something that has no tool call of its own. The request makes one in the editor, so it is ended too. */
export async function chooseApart(
  ...[editor, toolCall, options, signal]: Parameters<typeof choose>
): Promise<string | undefined> {
  const chosen = await choose(editor, toolCall, options, signal).catch(() => undefined);
  const refused = options.find(({ optionId }) => optionId === chosen)?.kind.startsWith("reject") ?? true;
  endRequestCall(editor, toolCall.toolCallId, !refused);
  return chosen;
}

/** Ends the tool call that a request has made in the editor. */
export function endRequestCall(editor: Editor, toolCallId: string, isAllowed: boolean): void {
  editor.update({ sessionUpdate: "tool_call_update", toolCallId, status: isAllowed ? "completed" : "failed" });
}

/** `ifUnanswered` is what any reply but a choice counts as. */
export function userAt(editor: Editor, { ifUnanswered }: { ifUnanswered?: "deny" } = { ifUnanswered: "deny" }): User {
  return {
    async approve(approval, signal) {
      const decisions = [...new Set<Decision>([...approval.allowedDecisions, "deny"])];
      const ask = approval.toolCallId ? choose : chooseApart;
      const chosen = await ask(editor, toolCallOf(approval, editor), decisions.map((each) => CHOICES[each]), signal);
      return decisions.find((decision) => decision === chosen) ?? ifUnanswered;
    },

    answer(questions, signal) {
      const isPublic = !questions.some(({ isSecret }) => isSecret);
      if (isPublic && editor.capabilities.elicitation?.form) return askByForm(editor, questions, signal);
      if (isPublic && editor.profile.showsOptionNames && questions.every(({ options }) => options.length > 0)) {
        return askByChoices(editor, questions, signal);
      }
      const remedy = isPublic ? "Answer in your next message." : "It asks for a secret: give that in OpenClaw itself.";
      editor.notice(`The agent asks: ${questions.map(inWords).join(" ")} ${remedy}`, "warning");
      return Promise.resolve(undefined);
    },
  };
}

function toolCallOf(approval: Approval, editor: Editor): acp.ToolCallUpdate {
  const { id, toolCallId, command, title, description } = approval;
  if (command !== undefined) return commandRequest({ ...approval, command }, editor);
  const content = description ? [textContent(description)] : undefined;
  return { toolCallId: toolCallId ?? id, title: title ?? "Allow this action?", content };
}

type CommandApproval = Pick<Approval, "id" | "toolCallId" | "cwd" | "warningText" | "onGateway"> & { command: string };

export function commandRequest(approval: CommandApproval, editor: Editor): acp.ToolCallUpdate {
  const { id, toolCallId, command, cwd, warningText, onGateway } = approval;
  const named = onGateway ? titleOnGateway(command) : command;
  const call = { toolCallId: toolCallId ?? id, title: named, kind: "execute", rawInput: { command, cwd } } as const;
  const place = [cwd && `In ${inlineCode(cwd)}`, onGateway && "(on the gateway)"].filter(Boolean).join(" ");
  const folder = place ? [place] : [];
  const warning = warningText ? [warningText] : [];
  switch (editor.profile.approvals) {
    case "title":
      return { ...call, title: [codeBlock(command, "sh"), ...folder, ...warning].map((part) => `\n${part}`).join("") };
    case "command_and_content":
      return { ...call, content: [...folder, ...warning].map(textContent) };
    case "content": {
      // Content replaces content, so a terminal that the call already shows has to be named again.
      const shown = toolCallId && editor.drawsTerminals
        ? terminalContent(toolCallId)
        : textContent(codeBlock(command, "sh"));
      return { ...call, content: [shown, ...warning.map(textContent)] };
    }
  }
}

const nameOf = ({ label, description }: Question["options"][number]) =>
  description ? `${label}: ${description}` : label;

function inWords({ question, options }: Question): string {
  return options.length > 0 ? `${question} (${options.map(({ label }) => label).join(" / ")})` : question;
}

async function askByChoices(editor: Editor, questions: Question[], signal: AbortSignal): Promise<Answers | undefined> {
  const answers: Answers = {};
  for (const { questionId, question, options } of questions) {
    const toolCall = { toolCallId: crypto.randomUUID(), title: question, kind: "other" as const };
    const chosen = await chooseApart(editor, toolCall, [
      ...options.map((each, index) => ({
        optionId: `answer-${index}`,
        name: nameOf(each),
        kind: "allow_once" as const,
      })),
      { optionId: "skip", name: "Skip", kind: "reject_once" },
    ], signal);
    const option = options.find((_, index) => chosen === `answer-${index}`);
    if (!option) return undefined;
    answers[questionId] = [option.label];
  }
  return answers;
}

/** A question id has no hyphen, so this names no other question. */
const ownWordsField = ({ questionId }: Question) => `${questionId}-other`;

function fieldsOf(asked: Question): [string, acp.ElicitationPropertySchema][] {
  const { questionId, header, question, options, multiSelect, isOther } = asked;
  const labels = { title: header || question, description: question };
  if (options.length === 0) return [[questionId, { type: "string", ...labels }]];
  const choices = options.map((option) => ({ const: option.label, title: nameOf(option) }));
  const field: acp.ElicitationPropertySchema = multiSelect
    ? { type: "array", ...labels, items: { anyOf: choices } }
    : { type: "string", ...labels, oneOf: choices };
  const ownWords: acp.ElicitationPropertySchema = { type: "string", title: "Or in your own words" };
  return isOther ? [[questionId, field], [ownWordsField(asked), ownWords]] : [[questionId, field]];
}

async function askByForm(editor: Editor, questions: Question[], signal: AbortSignal): Promise<Answers | undefined> {
  const required = questions.filter(({ isOther, options }) => !isOther || options.length === 0);
  const reply = await editor.request("elicitation/create", {
    mode: "form",
    message: questions.map(({ question }) => question).join("\n"),
    requestedSchema: {
      type: "object",
      properties: Object.fromEntries(questions.flatMap(fieldsOf)),
      required: required.map(({ questionId }) => questionId),
    },
  }, signal);
  const content = acceptedForm.safeParse(reply).data?.content ?? {};
  const entries = questions.map((asked) => {
    const given = [content[ownWordsField(asked)], content[asked.questionId]].flat()
      .filter((value): value is string => typeof value === "string" && value.trim() !== "");
    return [asked.questionId, asked.multiSelect ? given : given.slice(0, 1)] as const;
  });
  return entries.every(([, given]) => given.length > 0) ? Object.fromEntries(entries) : undefined;
}
