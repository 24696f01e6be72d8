/** Fills an agent's form from lines of text, a field at a time. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import * as z from "zod";
import type { Form } from "../client/agent_client.ts";

export interface Field {
  title: string;
  /** Each can be given by its number, from 1. */
  choices: string[];
  takesSeveral: boolean;
}

const constants = z.array(z.object({ const: z.string() })).transform((list) => list.map((each) => each.const));

const formField = z.object({
  type: z.string(),
  title: z.string().nullish(),
  enum: z.array(z.string()).nullish(),
  oneOf: constants.nullish(),
  items: z.object({ anyOf: constants.optional(), enum: z.array(z.string()).optional() }).optional(),
});

/** `ask` gives an empty line to skip a field, and nothing to cancel the form. */
export async function fillForm(
  { requestedSchema }: Form,
  ask: (field: Field) => Promise<string | undefined>,
): Promise<acp.CreateElicitationResponse> {
  const content: Record<string, acp.ElicitationContentValue> = {};
  for (const [name, schema] of Object.entries(requestedSchema.properties ?? {})) {
    const { type, title, items, ...field } = formField.catch({ type: "string" }).parse(schema);
    const choices = field.oneOf ?? field.enum ?? items?.anyOf ?? items?.enum ?? [];
    const typed = (await ask({ title: title ?? name, choices, takesSeveral: type === "array" }))?.trim();
    if (typed === undefined) return { action: "cancel" };
    if (typed) content[name] = valueOf(typed, type, choices);
  }
  return Object.keys(content).length > 0 ? { action: "accept", content } : { action: "decline" };
}

function valueOf(typed: string, type: string, choices: string[]): acp.ElicitationContentValue {
  const chosen = (word: string) => choices[Number(word) - 1] ?? word.trim();
  if (type === "boolean") return /^(y|yes|true)$/i.test(typed);
  if (type === "number" || type === "integer") return Number(typed);
  return type === "array" ? typed.split(",").map(chosen) : chosen(typed);
}
