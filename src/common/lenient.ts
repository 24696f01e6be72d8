/** Schemas for what another program sends, of which one odd part must not cost the rest. */
import * as z from "zod";

/** A field that reads as absent when it is null, missing or of another type, as it may be on another version. */
export function lenient<Schema extends z.ZodType>(schema: Schema): z.ZodCatch<z.ZodOptional<Schema>> {
  return schema.optional().catch(undefined);
}

export const maybeString = lenient(z.string());
export const maybeNumber = lenient(z.number());
export const maybeCount = lenient(z.uint32());
export const maybeBoolean = lenient(z.boolean());

/** A list that keeps the items which fit, so that one unknown item does not cost the others. */
export function listOf<Item>(item: z.ZodType<Item>): z.ZodType<Item[]> {
  return z.array(lenient(item)).catch([]).transform((items) => items.filter((kept) => kept !== undefined));
}

/** Compiling takes as long as some dozens of parses, and a start makes only a few. */
const USES_BEFORE_COMPILING = 8;

/** For what comes with each chunk of an answer. It gives undefined for a value that does not fit. */
export function streamReader<Value>(schema: z.ZodType<Value>): (value: unknown) => Value | undefined {
  let uses = 0;
  return (value) => {
    if (++uses === USES_BEFORE_COMPILING) schema = z.compile(schema);
    return schema.safeParse(value).data;
  };
}
