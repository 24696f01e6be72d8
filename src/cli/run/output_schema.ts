/** What `--output-schema` tells the model, and how it judges an answer. No I/O. */
import type { ContentBlock } from "@agentclientprotocol/sdk/unstable";
import { LONGEST_WORK_SECONDS, unlessRunaway } from "../../common/bounded_work.ts";
import { Failure, messageOf } from "../../common/errors.ts";
import { DEEPEST_NESTING, nestsTooDeep } from "../../common/nesting.ts";
import { parseJson5 } from "../../settings/json5_file.ts";
import { sameJson, type StopReason } from "../../turn/events.ts";
import { jsonIn } from "./json_in_text.ts";
import type { SchemaFile } from "./schema_file.ts";
import { type Validator, validatorOf } from "./validator.ts";

export type Judgement = { type: "output"; value: unknown } | { type: "output_rejected"; errors: string[] };

interface Candidate {
  text: string;
  value?: unknown;
  errors: string[];
}

const MOST_ERRORS = 20;
const LONGEST_ERROR = 500;
const DEMAND =
  "Your final message must be one JSON value that fits the JSON Schema output-schema.json, and nothing else.";

export class OutputSchema {
  /** Follows the user's prompt. As a file, the schema reaches the model also where the gateway masks a "token" in it. */
  readonly instructions: ContentBlock[];
  readonly #path: string;
  readonly #validator: Validator;

  constructor({ path, text }: SchemaFile) {
    if (!text.trim()) throw new Failure("usage", `The schema ${path} is empty.`, "Check the path and the file.");
    const schema = parseJson5(text, path);
    this.#path = path;
    this.#validator = validatorOf(schema, path);
    this.instructions = [
      { type: "text", text: `\n${DEMAND}` },
      { type: "resource", resource: { uri: "output-schema.json", text: JSON.stringify(schema) } },
    ];
  }

  get warnings(): string[] {
    return this.#validator.warnings;
  }

  /**
   * A message may quote an example or a draft besides its answer. So a value counts only if no other fits, and none of
   * its kind follows it: a wrong pass costs more than a second try.
   */
  judge(message: string, reason: StopReason): Judgement {
    if (reason === "max_tokens") return rejected(["the message was cut at the token limit"]);
    const candidates = unlessRunaway(
      () => jsonIn(message).map(({ text, standsAlone }) => ({ ...this.#candidateOf(text), standsAlone })),
      () => runaway(this.#path),
    );
    if (candidates.length === 0) return rejected(["the message has no JSON"]);
    const fitting = candidates.filter(({ errors }) => errors.length === 0);
    if (fitting.some(({ value }) => !sameJson(value, fitting[0]!.value))) {
      return rejected(["the message has several JSON values that differ"]);
    }
    const likeliest = fitting[0] ?? candidates.reduce((a, b) => a.text.length > b.text.length ? a : b);
    const { text, errors } = candidates.findLast(({ text }) => text[0] === likeliest.text[0])!;
    if (errors.length > 0) return rejected(errors);
    if (!fitting.some(({ standsAlone }) => standsAlone)) {
      return rejected(["the JSON is part of a sentence or a program"]);
    }
    return { type: "output", value: withExactNumbers(text) };
  }

  correction(errors: string[]): ContentBlock[] {
    const list = errors.map((error) => `- ${error}`).join("\n");
    return [{ type: "text", text: `Your answer was rejected:\n${list}\n\nAnswer again. ${DEMAND}` }];
  }

  #candidateOf(text: string): Candidate {
    let value;
    try {
      value = JSON.parse(text);
    } catch (error) {
      return { text, errors: [`the JSON is malformed: ${messageOf(error)}`] };
    }
    if (nestsTooDeep(value)) return { text, errors: [`the JSON nests more than ${DEEPEST_NESTING} deep`] };
    return { text, value, errors: this.#validator.errorsOf(value) };
  }
}

function runaway(path: string): Failure {
  const reason = `The schema ${path} cannot check the answer within ${LONGEST_WORK_SECONDS} s.`;
  const remedy = 'Look for a "pattern" with a repeat within a repeat, a $ref that leads only to itself, ' +
    'or "uniqueItems" on a long list.';
  return new Failure("usage", reason, remedy);
}

function rejected(all: string[]): Judgement {
  const errors = all.slice(0, MOST_ERRORS).map((error) => error.slice(0, LONGEST_ERROR).toWellFormed());
  if (all.length > MOST_ERRORS) errors.push(`and ${all.length - MOST_ERRORS} more`);
  return { type: "output_rejected", errors };
}

/** Each number is written out again as the model wrote it: a 64-bit id does not survive as a double. */
function withExactNumbers(json: string): unknown {
  const { rawJSON } = JSON as unknown as { rawJSON(source: string): unknown };
  const revive = (_: string, value: unknown, context?: { source: string }) =>
    typeof value === "number" ? rawJSON(context!.source) : value;
  return JSON.parse(json, revive);
}
