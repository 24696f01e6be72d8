/** Tool Search has the model call most tools through one wrapper. This reads such a call as the gateway does. */
import * as z from "zod";

/** The wrapper was renamed in 2026.10.10, and a stored thread may have both names. */
const WRAPPERS = ["tool_call", "dispatch_action"];
/** What the id of a call through it begins with, before and after another rename. */
const ID_PREFIXES = ["tool_search_code", "tool_call"];
const LONGEST_ID_PART = 120;

const TOOL_KEYS = ["id", "toolId", "name"];
const DOTTED = "args.";

const fields = z.record(z.string(), z.unknown());

export interface NamedCall {
  name: string;
  input: unknown;
}

export const isWrapper = (name: string): boolean => WRAPPERS.includes(name);

/** Whether `callId` is that of a call through the wrapper call `wrapperId`. It goes on with `[<scope>:]<name>:<n>`. */
export function isCallThrough(wrapperId: string, callId: string): boolean {
  const part = wrapperId.replace(/[^\w.:-]+/g, "_").slice(0, LONGEST_ID_PART);
  return /:[^:]+:\d+$/.test(callId) && ID_PREFIXES.some((prefix) => callId.startsWith(`${prefix}:${part}:`));
}

/**
 * The call that a wrapper stands for. Any other comes back as it is. The tool may be qualified, as in
 * `openclaw:core:<name>`, and its arguments are under `args` or `input`, or else beside it.
 */
export function unwrapCall(name: string, input: unknown): NamedCall {
  const given = isWrapper(name) ? fields.safeParse(input).data : undefined;
  return (given && innerCall(given)) ?? { name, input };
}

function innerCall({ args, input, ...beside }: Record<string, unknown>): NamedCall | undefined {
  const nested = fields.safeParse(args ?? input).data ?? {};
  const toolKey = TOOL_KEYS.find((key) => key in beside);
  // Some models put the whole call under `args`.
  if (!toolKey) return TOOL_KEYS.some((key) => key in nested) ? innerCall({ ...beside, ...nested }) : undefined;
  const { [toolKey]: tool, ...others } = beside;
  if (typeof tool !== "string") return undefined;
  const isFlat = Object.keys(nested).length === 0;
  const loose = Object.entries(others).flatMap(([key, value]) =>
    key.startsWith(DOTTED) ? [[key.slice(DOTTED.length), value]] : isFlat ? [[key, value]] : []
  );
  return { name: tool.slice(tool.lastIndexOf(":") + 1).trim(), input: { ...Object.fromEntries(loose), ...nested } };
}
