/**
 * Rewrites opencode's rules so that they allow nothing but reading, and still deny what they denied. No I/O.
 *
 * Each of its agents obeys the last rule that matches. Ours come last, and match everything, so they have to repeat
 * the user's denials.
 * @module
 */
import * as z from "zod";

const effect = z.enum(["allow", "ask", "deny"]);
/** A last " *" also matches nothing, and no tool's name has a space. */
const tools = z.string().transform((pattern) => pattern.replace(/ \*$/, ""));
const rule = z.object({ action: tools, resource: z.string(), effect });
const firstRule = z.object({ permission: tools, pattern: z.string(), action: effect })
  .transform(({ permission, pattern, action }): Rule => ({ action: permission, resource: pattern, effect: action }));

export type Rule = z.output<typeof rule>;
/** What becomes of a call that does more than read. */
export type Otherwise = "ask" | "deny";

interface RuleFormat {
  /** The arguments with which it prints every agent's rules. */
  listing: string[];
  /** The configuration that restricts the agents of that listing. Throws for one that it cannot read. */
  restrict(listed: string, otherwise: Otherwise): object;
}

/** These change nothing outside the session. */
const READERS = ["read", "glob", "grep", "list", "skill", "todowrite", "question", "websearch"];

/** By major version. */
export const RULE_FORMATS: Record<string, RuleFormat> = {
  1: {
    listing: ["agent", "list"],
    restrict(listed, otherwise) {
      const agents = [...listed.matchAll(/^(.+) \((primary|subagent|all)\)\r?\n\s*(\[[^]*?^[ \t]*\])/gm)];
      if (agents.length === 0) throw new Error("It lists no agent.");
      const config: Record<"agent" | "mode", Record<string, object>> = { agent: {}, mode: {} };
      for (const [, name = "", kind, json = ""] of agents) {
        const rules = z.array(firstRule).parse(JSON.parse(json));
        // What is under `mode` comes last of all, and makes its agent a primary one.
        if (kind === "primary") config.mode[name] = { permission: keyed(rules, otherwise) };
        // A subagent's request is never passed on over ACP, so it would wait for good.
        else config.agent[name] = { permission: keyed(rules, "deny") };
      }
      return config;
    },
  },
  2: {
    listing: ["debug", "agents", "--standalone"],
    restrict(listed, otherwise) {
      const agents = z.array(z.object({ id: z.string(), permissions: z.array(rule) })).min(1).parse(JSON.parse(listed));
      const entries = agents.map(({ id, permissions: rules }) => {
        const readers = READERS.flatMap((reader) => rulesOf(reader, rules));
        return [id, { permissions: [...allowingNothing(rules, otherwise), ...readers] }];
      });
      // The general rule is for an agent that is defined while it runs.
      return { permissions: allowingNothing([], otherwise), agents: Object.fromEntries(entries) };
    },
  },
};

function allowingNothing(rules: Rule[], otherwise: Otherwise): Rule[] {
  const kept: Rule[] = [{ action: "*", resource: "*", effect: otherwise }];
  if (otherwise === "deny") return kept;
  // An environment variable has little room, so a rule that cannot be an exception to a denial is left out.
  const mayLift = ({ action }: Rule) =>
    kept.some((each) => each.effect === "deny" && (each.action === action || /[*?]/.test(each.action + action)));
  for (const each of rules) {
    if (each.effect === "deny") kept.push(each);
    else if (mayLift(each)) kept.push({ ...each, effect: "ask" });
  }
  return kept;
}

function rulesOf(action: string, rules: Rule[]): Rule[] {
  const matches = (pattern: string) =>
    new RegExp(`^${RegExp.escape(pattern).replaceAll("\\*", ".*").replaceAll("\\?", ".")}$`).test(action);
  return rules.filter((each) => matches(each.action)).map((each) => ({ ...each, action }));
}

/**
 * opencode 1 takes its rules as an object, and its merge leaves a known key in its place. So stars make each key new.
 * `read *` matches `read` alone, where `read*` would also allow the tools of an MCP server named "readwise".
 */
function keyed(rules: Rule[], otherwise: Otherwise): Record<string, Record<string, string>> {
  const taken = new Set(["*", ...rules.map(({ action }) => action)]);
  const fresh = (key: string): string => taken.has(key) ? fresh(`${key}*`) : (taken.add(key), key);
  const effects = (some: Rule[]) => {
    const entries = some.map(({ resource, effect }) => [
      // An object puts a key that is a number first, where any other would overrule it.
      effect === "allow" ? resource : resource.replace(/^\d+$/, "$& *"),
      effect === "ask" ? otherwise : effect,
    ]);
    return Object.fromEntries(entries.filter(([key], at) => entries.findLastIndex(([each]) => each === key) === at));
  };
  const others = allowingNothing(rules.filter(({ action }) => !READERS.includes(action)), otherwise);
  return Object.fromEntries([
    ...others.flatMap(withLongerNamesDenied).map((each) => [fresh(each.action), effects([each])]),
    ...READERS.map((reader) => [`${reader} *`, effects(rulesOf(reader, rules))]),
  ]);
}

/** With its stars, an exception for `task` would also lift a denial from the tools of an MCP server named "tasks". */
function withLongerNamesDenied(rule: Rule, index: number, rules: Rule[]): Rule[] {
  if (rule.effect === "deny" || rule.action.endsWith("*")) return [rule];
  const startOf = ({ action }: Rule) => action.replace(/[*?].*/, "");
  const mayOverlap = (other: Rule) =>
    startOf(other).startsWith(startOf(rule)) || rule.action.startsWith(startOf(other));
  const lifts = rules.slice(0, index)
    .some((other) => other.effect === "deny" && other.action !== rule.action && mayOverlap(other));
  return lifts ? [rule, { action: `${rule.action}?*`, resource: "*", effect: "deny" }] : [rule];
}
