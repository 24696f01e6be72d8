/** What `sessions` prints, for a person or for a program. */
import type { SessionInfo } from "@agentclientprotocol/sdk/unstable";
import { sep } from "node:path";
import { printedId, SHORT_ID_LENGTH } from "../common/thread_ids.ts";
import { agentOfKey } from "../gateway/sessions/keys.ts";
import { oneLine } from "./inert.ts";

/** A promise to scripts: fields may be added, and none may change. */
export interface ThreadSummary {
  id: string;
  key: string;
  title: string;
  agent: string | null;
  cwd: string;
  updatedAt: string | null;
  running: boolean;
}

const WIDEST_FOLDER = 32;
const MINUTES_IN: [unit: string, minutes: number][] = [["y", 525_600], ["d", 1_440], ["h", 60], ["m", 1]];

export function summaryOf({ sessionId, title, cwd, updatedAt, _meta }: SessionInfo): ThreadSummary {
  const key = String(_meta?.sessionKey ?? sessionId);
  return {
    id: printedId(sessionId),
    key,
    title: title ?? "",
    agent: agentOfKey(key) ?? null,
    cwd,
    // The bridge gives the start of the epoch where the gateway has no time.
    updatedAt: updatedAt && Date.parse(updatedAt) > 0 ? updatedAt : null,
    running: _meta?.running === true,
  };
}

/** The title is last, since no one knows how wide a terminal draws it. */
export function threadTable(threads: ThreadSummary[], { now, home }: { now: number; home: string }): string {
  const rows = [
    ["ID", "AGE", "AGENT", "FOLDER", "TITLE"],
    ...threads.map(({ id, running, updatedAt, agent, cwd, title }) => [
      id.slice(0, SHORT_ID_LENGTH),
      running ? "running" : updatedAt ? ageOf(now - Date.parse(updatedAt)) : "-",
      oneLine(agent ?? "-"),
      shortFolder(oneLine(cwd), home),
      oneLine(title),
    ]),
  ];
  const widths = [0, 1, 2, 3].map((column) => rows.reduce((most, row) => Math.max(most, row[column]!.length), 0));
  return rows.map((row) => row.map((cell, column) => cell.padEnd(widths[column] ?? 0)).join("  ").trimEnd()).join("\n");
}

function ageOf(ms: number): string {
  const minutes = ms / 60_000;
  const [unit, length] = MINUTES_IN.find(([, length]) => minutes >= length) ?? [];
  return length ? `${Math.floor(minutes / length)}${unit}` : "now";
}

function shortFolder(folder: string, home: string): string {
  const name = [...`${folder}${sep}`.startsWith(`${home}${sep}`) ? `~${folder.slice(home.length)}` : folder];
  return (name.length > WIDEST_FOLDER ? ["…", ...name.slice(1 - WIDEST_FOLDER)] : name).join("");
}
