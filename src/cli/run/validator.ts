/** Makes a user's JSON Schema into a check, or says why it is none. No I/O. */
import { Ajv, type ErrorObject, type Options } from "ajv";
import { Ajv2019 } from "ajv/dist/2019.js";
import { Ajv2020 } from "ajv/dist/2020.js";
import formats from "ajv-formats";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import { isFields } from "../../common/merged.ts";
import { DEEPEST_NESTING, nestsTooDeep } from "../../common/nesting.ts";

export interface Validator {
  /** Empty if the value fits. */
  errorsOf(value: unknown): string[];
  /** Of the keywords and formats that have no effect. */
  warnings: string[];
}

const DRAFTS = new Map([["draft-06", Ajv], ["draft-07", Ajv], ["2019-09", Ajv2019], ["2020-12", Ajv2020]]);

const OPTIONS: Options = {
  allErrors: true,
  strict: false,
  strictSchema: "log",
  strictNumbers: true,
  ownProperties: true, // Otherwise every object has a "constructor".
  multipleOfPrecision: 9, // Otherwise 0.07 is no multiple of 0.01.
  code: { optimize: false }, // A check runs a few times at most.
};

export function validatorOf(schema: unknown, path: string): Validator {
  const refusal = (fault: string, remedy: string) =>
    new Failure("usage", `The schema ${path} ${sentence(fault)}`, remedy);
  if (!isFields(schema)) throw refusal("is not a JSON object", 'Give one such as {"type": "object"}.');
  if (nestsTooDeep(schema)) throw refusal(`nests more than ${DEEPEST_NESTING} deep`, "Flatten it with $ref.");
  // With ajv's own `$async`, a check would give a promise, which counts as a pass.
  const { $schema = "2020-12", $async: _, ...rules } = schema;
  const Draft = DRAFTS.get(JSON.stringify($schema).match(/draft-\d\d|\d{4}-\d\d/)?.[0] ?? "");
  if (!Draft) {
    throw refusal(`has the $schema ${JSON.stringify($schema)}`, `Use one of: ${[...DRAFTS.keys()].join(", ")}.`);
  }

  const unknown = new Set<string>();
  function warn(note: unknown): void {
    const [, name] = String(note).match(/unknown keyword: (".*")/) ?? [];
    if (name) unknown.add(`keyword ${name}`);
  }
  const ajv = formats.default(new Draft({ ...OPTIONS, logger: { log() {}, warn, error: warn } }));
  // ajv would refuse these, and generators such as Pydantic make up their own.
  for (const name of formatsIn(rules).filter((name) => !ajv.formats[name])) {
    ajv.addFormat(name, true);
    unknown.add(`format "${name}"`);
  }
  if (!ajv.validateSchema(rules)) {
    throw refusal(`is not valid: ${describe(ajv.errors![0]!)}`, "Correct it, or name its draft in $schema.");
  }
  // An example of the answer, or a schema inside an API's wrapper, would let every answer pass.
  if (!Object.keys(rules).some((name) => ajv.getKeyword(name))) {
    throw refusal("sets no rule at its top", 'Give a JSON Schema, which has a keyword such as "type" there.');
  }
  try {
    const validate = ajv.compile(rules);
    validate({}); // A $ref that leads only to itself shows no sooner.
    return {
      errorsOf: (value) => validate(value) ? [] : [...new Set(validate.errors!.map(describe))],
      warnings: [...unknown].map((what) => `The schema's unknown ${what} is ignored.`),
    };
  } catch (error) {
    throw refusal(`cannot be used: ${messageOf(error)}`, "Correct it. A $ref must point into the same file.");
  }
}

function formatsIn(schema: unknown): string[] {
  if (typeof schema !== "object" || schema === null) return [];
  return Object.entries(schema).flatMap(([key, value]) =>
    key === "format" && typeof value === "string" ? value : formatsIn(value)
  );
}

/** ajv's own words leave out which property is too many, and which values are allowed. */
function describe({ instancePath, message, params }: ErrorObject): string {
  const { additionalProperty, unevaluatedProperty, allowedValues, allowedValue } = params;
  const detail = additionalProperty ?? unevaluatedProperty ?? allowedValues ?? allowedValue;
  return `${instancePath || "the value"} ${message}${detail === undefined ? "" : `: ${JSON.stringify(detail)}`}`;
}
