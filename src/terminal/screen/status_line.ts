/** The line below the editor. No I/O. */
import { visibleWidth } from "@earendil-works/pi-tui";
import { type SessionFacts, settingOf } from "../../client/session_facts.ts";
import { oneLine } from "../inert.ts";
import { dim, green, yellow } from "./theme.ts";

/** `facts` is absent until a thread is open. In a narrow window the parts go on in further lines. */
export function statusLines(facts: SessionFacts | undefined, width: number): string[] {
  if (!facts) return [yellow("connecting")];
  const { usage, isConnected } = facts;
  const mode = settingOf(facts, "mode")?.current;
  const parts = [
    settingOf(facts, "agent")?.current ?? facts.agent,
    settingOf(facts, "model")?.current,
    mode !== "default" && mode,
    usage && usage.size > 0 &&
    `${count(usage.used)}/${count(usage.size)} (${Math.round(100 * usage.used / usage.size)}%)`,
    usage?.cost && costOf(usage.cost),
  ].flatMap((part) => part ? dim(oneLine(part)) : []);
  const lines: string[] = [];
  for (const part of [...parts, isConnected ? green("connected") : yellow("reconnecting")]) {
    const joined = lines.length > 0 && lines.at(-1) + dim(" · ") + part;
    if (joined && visibleWidth(joined) <= width) lines[lines.length - 1] = joined;
    else lines.push(part);
  }
  return lines;
}

function count(tokens: number): string {
  const [unit, size] = tokens >= 1e6 ? ["M", 1e6] : tokens >= 1e3 ? ["k", 1e3] : ["", 1];
  return `${Number((tokens / size).toPrecision(3))}${unit}`;
}

function costOf({ amount, currency }: { amount: number; currency: string }): string {
  const figure = amount.toFixed(amount < 0.01 ? 4 : 2);
  return currency === "USD" ? `$${figure}` : `${figure} ${currency}`;
}
