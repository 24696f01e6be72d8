/** Turns an event into JSON with its text masked, and with all that gives it its shape left whole. */

/** Ids, enum values, media types and base64. A mask in one of these would make the event unreadable. */
const NOT_TEXT = /^(type|kind|status|channel|signal|mimeType|data|blob|id|\w+Id)$/;

/** A tool or a client chooses the field names within these, so there a name says nothing of its value. */
const FREE_FORM = /^(input|output|rawInput|rawOutput|arguments|details|_meta)$/;

type Holder = Record<string, unknown>;

function isText(field: string, holder: Holder): boolean {
  if (field === "reason") return holder.type !== "turn_completed";
  // A tool's name is an id. A link's name is text.
  if (field === "name") return "uri" in holder;
  return !NOT_TEXT.test(field);
}

/** Masks each string before it is escaped, so a secret with a quote is found, and one of digits spoils no number. */
export function maskedJson(event: unknown, mask: (text: string) => string): string {
  const freeForm = new WeakSet<object>();
  return JSON.stringify(event, function (this: Holder, field, value: unknown) {
    const isFree = freeForm.has(this) || FREE_FORM.test(field);
    if (isFree && typeof value === "object" && value !== null) freeForm.add(value);
    return typeof value === "string" && (isFree || isText(field, this)) ? mask(value) : value;
  });
}
