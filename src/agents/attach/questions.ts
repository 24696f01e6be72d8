/** Puts the open request of a run to the editor, and withdraws it once it is answered elsewhere. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import { choose, endRequestCall } from "../../acp/approvals.ts";
import type { Editor } from "../../acp/editor.ts";
import { diffContent, textContent } from "../../acp/projector.ts";
import type { Form } from "../../client/agent_client.ts";
import { codeBlock } from "../../turn/markdown.ts";
import type { Answer, Reply } from "../plane/pending_permissions.ts";
import type { PermissionQuestion, StoredRequest } from "../plane/records.ts";
import { summaryOf } from "../plane/request_summary.ts";

const formValue = z.union([z.string(), z.number(), z.boolean(), z.array(z.string())]);
const filled = z.object({ action: z.literal("accept"), content: z.record(z.string(), formValue) });

/**
 * Undefined if the user chose nothing, the editor has gone, or `withdrawn` aborts; "unable" if no answer will ever
 * come from it. `drawnCall` is the id under which the editor shows the call that is asked about, if it does.
 */
export async function putQuestion(
  editor: Editor,
  question: StoredRequest,
  drawnCall: string | undefined,
  withdrawn: AbortSignal,
): Promise<Reply | "unable" | undefined> {
  if ("form" in question) return await putForm(editor, question.form, withdrawn);
  const options = optionsOf(question);
  const toolCall = { toolCallId: drawnCall ?? question.id, ...shownCall(question, editor) };
  // A client that wants one answer has no user who comes back to a request. acpx replies "cancelled" if it cannot ask.
  const ifUnchosen = editor.profile.foreignTurns === "never" ? "unable" as const : undefined;
  const answer = await choose(editor, toolCall, options, withdrawn).then(
    (chosen) => options.find(({ optionId }) => optionId === chosen)?.optionId ?? ifUnchosen,
    (error) => error instanceof acp.RequestError ? "unable" as const : undefined,
  );
  if (!drawnCall) endRequestCall(editor, question.id, answer === "once" || answer === "always");
  return answer;
}

/** A form that the user puts away is declined, which lets the agent go on. */
async function putForm(
  editor: Editor,
  { message, requestedSchema }: Form,
  withdrawn: AbortSignal,
): Promise<Reply | "unable" | undefined> {
  if (!editor.capabilities.elicitation?.form) return "unable";
  return await editor.request("elicitation/create", { mode: "form", message, requestedSchema }, withdrawn).then(
    (reply) => {
      const content = filled.safeParse(reply).data?.content;
      return content ? { content } : "deny";
    },
    (error) => error instanceof acp.RequestError ? "unable" : undefined,
  );
}

function optionsOf({ kind }: PermissionQuestion): (acp.PermissionOption & { optionId: Answer })[] {
  return [
    { optionId: "once", name: "Allow once", kind: "allow_once" },
    { optionId: "always", name: `For this session, allow all ${kind}`, kind: "allow_always" },
    { optionId: "deny", name: "Deny", kind: "reject_once" },
  ];
}

function shownCall({ call }: PermissionQuestion, { profile }: Editor): Omit<acp.ToolCallUpdate, "toolCallId"> {
  const { kind, input: rawInput, locations, diffs = [] } = call;
  const { title, command, plan } = summaryOf(call);
  const script = command === undefined ? undefined : codeBlock(command, "sh");
  const texts = [
    ...script && command !== title && profile.approvals === "content" ? [script] : [],
    ...plan ? [plan] : [],
  ];
  return {
    title: script && profile.approvals === "title" ? `\n${script}` : title,
    ...{ kind, rawInput, locations },
    content: [...diffs.map(diffContent), ...texts.map(textContent)],
  };
}
