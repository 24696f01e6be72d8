/** An agent's form as questions that are put one at a time, and what a typed answer to one means. No I/O. */
import * as z from "zod";
import type { Form } from "../../client/agent_client.ts";
import { Failure } from "../../common/errors.ts";
import type { FormQuestion } from "./records.ts";

type FormValue = string | number | boolean | string[];
export type FormContent = Record<string, FormValue>;
export type FormReply = { action: "accept"; content: FormContent } | { action: "decline" | "cancel" };

export interface Field {
  name: string;
  type: string;
  isRequired: boolean;
  /** What each of the question's choices stands for. */
  values: FormValue[];
  /** The field that takes an answer which is none of the choices. */
  ownWords?: string;
  question: FormQuestion;
}

const text = z.string().nullish();
const titled = z.array(z.object({ const: z.string(), title: text, description: text })).nullish();
const plain = z.array(z.string()).nullish();
const property = z.object({
  type: z.string(),
  title: text,
  description: text,
  enum: plain,
  oneOf: titled,
  items: z.object({ enum: plain, anyOf: titled }).nullish(),
}).catch({ type: "string" });

type Property = z.infer<typeof property> & { name: string };
type Option = { const: string | boolean; title?: string | null; description?: string | null };

const YES_OR_NO: Option[] = [{ const: true, title: "Yes" }, { const: false, title: "No" }];

function optionsOf({ type, oneOf, items, enum: values }: Property): Option[] {
  if (type === "boolean") return YES_OR_NO;
  return oneOf ?? items?.anyOf ?? (values ?? items?.enum ?? []).map((value) => ({ const: value }));
}

export function fieldsOf({ message, requestedSchema: { properties, required } }: Form): Field[] {
  const all = Object.entries(properties ?? {}).map(([name, schema]): Property => ({ ...property.parse(schema), name }));
  const isRequired = ({ name }: Property) => required?.includes(name) ?? false;
  // Claude and Codex follow a choice with an optional text that is named after it, as "colour" and "colour_custom".
  const isOwnWords = (each?: Property, choice?: Property) =>
    each?.type === "string" && !isRequired(each) && optionsOf(each).length === 0 &&
    choice !== undefined && optionsOf(choice).length > 0 && each.name.replace(/[-_][a-z]+$/, "") === choice.name;
  const asked = all.filter((each, index) => !isOwnWords(each, all[index - 1]));
  return asked.map((each, index) => {
    const { name, type, title, description } = each;
    const [options, next] = [optionsOf(each), all[all.indexOf(each) + 1]];
    const ownWords = isOwnWords(next, each) ? next?.name : undefined;
    const words = [index === 0 && message, description ?? title ?? (asked.length > 1 && name)];
    const question: FormQuestion = {
      title: [...new Set(words.filter(Boolean))].join("\n"),
      choices: options.map((option) => ({
        label: option.title ?? `${option.const}`,
        description: option.description ?? undefined,
      })),
      takesSeveral: type === "array",
      takesText: options.length === 0 || ownWords !== undefined,
      place: index + 1,
      count: asked.length,
    };
    return { name, type, isRequired: isRequired(each), values: options.map((it) => it.const), ownWords, question };
  });
}

/** What `typed` adds to the form: nothing for "skip". Throws if it is no answer to this question. */
export function contentOf(field: Field, typed: string): FormContent {
  const { name, type, values, ownWords, question: { takesSeveral, takesText } } = field;
  const answer = typed.trim();
  const whole = chosen(field, answer);
  if (whole !== undefined) return { [name]: takesSeveral ? [`${whole}`] : whole };
  if (answer.toLowerCase() === "skip") return {};
  const parts = answer.split(/,|(?<=\d)\s+(?=\d)/).map((part) => part.trim());
  const picks = parts.map((part) => values.length > 0 ? chosen(field, part) : part);
  if (answer && takesSeveral && !picks.includes(undefined)) return { [name]: [...new Set(picks.map(String))] };
  if (type === "number" || type === "integer") {
    const isValid = type === "number" ? Number.isFinite : Number.isInteger;
    if (answer && isValid(Number(answer))) return { [name]: Number(answer) };
    throw noAnswer(type === "number" ? "a number" : "a whole number");
  }
  if (answer && takesText) return { [ownWords ?? name]: answer };
  throw noAnswer(values.length > 0 ? `a number from 1 to ${values.length}` : "your own words");
}

/** By its number, or else by its label. */
function chosen({ values, question }: Field, word: string): FormValue | undefined {
  const labelled = question.choices.findIndex(({ label }) => label.toLowerCase() === word.toLowerCase());
  return (/^\d+$/.test(word) ? values[Number(word) - 1] : undefined) ?? values[labelled];
}

function noAnswer(wanted: string): Failure {
  return new Failure("invalid", "That does not answer the question.", `Give ${wanted}, or "skip".`);
}
