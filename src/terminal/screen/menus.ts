/** The screen's own slash commands. With an argument, each of these names is the agent's. */
import type { SelectItem } from "@earendil-works/pi-tui";
import type { AgentClient } from "../../client/agent_client.ts";
import { type Setting, settingOf, settingsOf } from "../../client/session_facts.ts";
import { listThreads, openThread } from "../../client/threads.ts";
import { Failure } from "../../common/errors.ts";
import { OWN_SESSION } from "../../turn/meta.ts";
import type { LiveThread } from "./live_thread.ts";
import { dim } from "./theme.ts";

export interface MenuContext {
  client: AgentClient;
  thread: LiveThread;
  /** The folder of a new thread. */
  folder: string;
  pick(title: string, items: SelectItem[], current?: string): Promise<string | undefined>;
}

export const MENUS = new Map<string, { description: string; run(context: MenuContext): Promise<void> }>([
  ["threads", { description: "Open another thread, or a new one", run: pickThread }],
  ["model", { description: "Choose the model", run: (context) => pickValue(context, offered(context, "model")) }],
  ["agent", { description: "Choose the agent", run: pickAgent }],
  ["permissions", {
    description: "Choose the permission mode",
    run: (context) => pickValue(context, offered(context, "mode")),
  }],
  ["options", { description: "Change any option of the thread", run: pickOption }],
]);

/** No session has an empty id. */
const NEW_THREAD = "";

function offered({ thread }: MenuContext, kind: "agent" | "model" | "mode"): Setting {
  const setting = settingOf(thread.facts!, kind);
  if (setting) return setting;
  throw new Failure("failed", `There is no choice of ${kind} in this thread.`, "See /options.");
}

async function pickValue({ thread, pick }: MenuContext, setting: Setting): Promise<void> {
  const items = setting.choices.map(({ value, name, description }) => (
    { value, label: name, description: description ?? (name === value ? "" : value) }
  ));
  const value = await pick(setting.name, items, setting.current);
  if (value === undefined) return;
  await thread.set(setting, value);
  thread.transcript.note(`${setting.name}: ${value}`, dim);
}

async function pickOption(context: MenuContext): Promise<void> {
  const settings = settingsOf(context.thread.facts!);
  if (settings.length === 0) throw new Failure("failed", "This agent has no options.");
  const items = settings.map(({ name, current }, index) => ({
    value: String(index),
    label: name,
    description: current,
  }));
  const setting = settings[Number(await context.pick("Options", items))];
  if (setting) await pickValue(context, setting);
}

/** A thread that has been used keeps its agent, so the choice is then made in a new one. */
async function pickAgent(context: MenuContext): Promise<void> {
  if (offered(context, "agent").choices.length === 1) {
    const items = [{ value: NEW_THREAD, label: "Choose another in a new thread" }];
    if (await context.pick("This thread keeps its agent", items) === undefined) return;
    await switchThread(context, undefined);
  }
  await pickValue(context, offered(context, "agent"));
}

async function pickThread(context: MenuContext): Promise<void> {
  const { client, thread, pick } = context;
  const threads = await listThreads(client);
  const items = threads.map(({ sessionId, title, cwd, updatedAt }) => (
    { value: sessionId, label: title || sessionId, description: [dateOf(updatedAt), cwd].filter(Boolean).join("  ") }
  ));
  const id = await pick("Threads", [{ value: NEW_THREAD, label: "New thread" }, ...items], thread.id);
  if (id === undefined || id === thread.id) return;
  await switchThread(context, threads.find(({ sessionId }) => sessionId === id));
}

async function switchThread(
  { client, thread, folder }: MenuContext,
  listed: { sessionId: string; cwd: string } | undefined,
): Promise<void> {
  if (thread.activity && thread.activity !== "elsewhere") {
    throw new Failure("failed", "Leaving this thread would stop its turn.", "Wait for it, or press Esc.");
  }
  const cwd = listed?.cwd || folder;
  await thread.open(
    cwd,
    () =>
      listed
        ? openThread(client, { cwd, sessionId: listed.sessionId, replay: true })
        : client.newSession(cwd, { [OWN_SESSION]: true }),
  );
}

function dateOf(time: string | null | undefined): string {
  const date = new Date(time ?? NaN);
  return isNaN(date.getTime()) ? "" : date.toLocaleString("sv", { dateStyle: "short", timeStyle: "short" });
}
