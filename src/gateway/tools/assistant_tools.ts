/** Words the calls by which the agent acts for its user: messages, schedules, devices. Whom and when come first. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeNumber, maybeString } from "../../common/lenient.ts";

const schedule = z.object({
  at: maybeString,
  everyMs: maybeNumber,
  expr: maybeString,
  cron: maybeString,
  tz: maybeString,
});

/** Some models write a chat's id as a number. */
const address = lenient(z.union([z.string(), z.number().transform(String)]));
const route = z.object({ channel: maybeString, to: address, target: address, targets: listOf(address) });

/** The gateway also takes a job's fields, and its schedule's, beside the action. */
const job = schedule.extend({
  name: maybeString,
  enabled: maybeBoolean,
  schedule: lenient(schedule),
  delivery: lenient(route),
});

const knownArguments = job.extend({
  ...route.shape,
  action: maybeString,
  job: lenient(job),
  patch: lenient(job),
  jobId: maybeString,
  id: maybeString,
  in: maybeString,
  message: maybeString,
  text: maybeString,
  media: maybeString,
  emoji: maybeString,
  pollQuestion: maybeString,
  query: maybeString,
  dryRun: maybeBoolean,
  sessionKey: maybeString,
  label: maybeString,
  agentId: maybeString,
  conversationRef: maybeString,
  node: maybeString,
  title: maybeString,
  body: maybeString,
  model: maybeString,
  prompt: maybeString,
  path: maybeString,
  objective: maybeString,
  status: maybeString,
}).catch({ targets: [] });

type Arguments = z.infer<typeof knownArguments>;
type Part = string | false | undefined;

const phrase = (...parts: Part[]) => parts.filter(Boolean).join(" ");
const after = (word: string, value: Part) => value && `${word} ${value}`;
const saying = (title: string, words: Part) => words ? `${title}: ${words}` : title;
const inWords = (action = "") => action.replace(/[-_]/g, " ");

function chatOf(preposition: string, { channel, to, target, targets }: z.infer<typeof route>): string {
  return phrase(after(preposition, target ?? to ?? targets.join(", ")), after("on", channel));
}

function message(args: Arguments): string {
  const { action, message, media, emoji, pollQuestion, query, dryRun } = args;
  const [to, within] = [chatOf("to", args), chatOf("in", args)];
  switch (action) {
    case "send":
    case "broadcast":
      return saying(phrase(dryRun ? "Rehearse" : "Send", media ? "a file" : "a message", to), message ?? media);
    case "poll":
      return saying(phrase("Send a poll", to), pollQuestion);
    case "react":
      return phrase("React", after("with", emoji), within);
    case "read":
      return phrase("Read messages", within);
    case "search":
      return phrase("Search messages", within, after("for", query));
    default:
      return saying(phrase("Chat action", action && `(${inWords(action)})`, within), message);
  }
}

const UNITS = [["day", 86_400_000], ["hour", 3_600_000], ["minute", 60_000]] as const;

function interval(ms: number): string {
  const [unit, size] = UNITS.find(([, size]) => ms % size === 0) ?? ["second", 1_000];
  return ms === size ? unit : `${ms / size} ${unit}s`;
}

/** The gateway reads a time without an offset as UTC. */
function moment(iso: string): string {
  const [, day, time, offset] = iso.match(/^([\d-]{10})T(\d\d:\d\d(?::(?!00)\d\d)?)[:.\d]*(?:Z|([+-][\d:]+))?$/) ?? [];
  return day ? `${day} ${time} UTC${offset ?? ""}` : iso;
}

const WEEKDAYS = ["Sunday", "Monday", "Tuesday", "Wednesday", "Thursday", "Friday", "Saturday", "Sunday"];

/** Only a time of day is put into words. */
function recurrence(cron: string): string {
  const [, minute, hour, days] = cron.match(/^(\d\d?) (\d\d?) \* \* (\*|1-5|[0-7])$/) ?? [];
  if (!minute || !hour) return `by cron "${cron}"`;
  const day = days === "*" ? "day" : days === "1-5" ? "weekday" : WEEKDAYS[Number(days)];
  return `every ${day} at ${hour.padStart(2, "0")}:${minute.padStart(2, "0")}`;
}

function timeOf({ at, everyMs, cron, expr = cron, tz }: z.infer<typeof schedule>): Part {
  if (at) return `at ${moment(at)}`;
  if (everyMs) return `every ${interval(everyMs)}`;
  return expr && phrase(recurrence(expr), tz && `(${tz})`);
}

function automations(args: Arguments): string {
  const given = args.job ?? args.patch ?? args;
  const plan = phrase(timeOf(given.schedule ?? given), given.delivery && chatOf("for", given.delivery));
  const named = phrase("the scheduled job", args.jobId ?? args.id);
  switch (args.action) {
    case "add":
      return saying(phrase("Schedule a job", plan), given.name);
    case "update":
      return phrase(given.enabled === false ? "Pause" : "Change", named, after("to run", plan));
    case "remove":
      return `Remove ${named}`;
    case "run":
      return `Run ${named}`;
    case "get":
      return `Look at ${named}`;
    case "runs":
      return `List the runs of ${named}`;
    case "list":
      return "List scheduled jobs";
    case "next_check":
      return phrase("Check again", after("in", args.in));
    case "wake":
      return saying("Wake the agent", args.text);
    default:
      return saying("Scheduled jobs", inWords(args.action));
  }
}

function nodes({ action, node, title, body }: Arguments): string {
  if (action === "notify") return saying(`Notify ${node ?? "a device"}`, title ?? body);
  return saying(node ? `Device ${node}` : "Paired devices", inWords(action));
}

const sessionOf = ({ sessionKey, label, agentId }: Arguments) =>
  after("the session", sessionKey ?? label) || after("the agent", agentId) || "a session";

const toConversation = ({ conversationRef, message }: Arguments) =>
  saying(phrase("Send a message", after("to", conversationRef)), message);

const generating = (what: string) => ({ action, prompt }: Arguments) =>
  !action || action === "generate" ? saying(`Generate ${what}`, prompt) : `Generating ${what} (${inWords(action)})`;

const TITLES = new Map<string, (args: Arguments) => string>([
  ["message", message],
  ["automations", automations],
  ["cron", automations],
  ["nodes", nodes],
  ["conversations_send", toConversation],
  ["conversations_turn", toConversation],
  ["conversations_list", ({ channel }) => phrase("List conversations", after("on", channel))],
  ["sessions_send", (args) => saying(`Send a message to ${sessionOf(args)}`, args.message)],
  ["sessions_history", (args) => `Read ${sessionOf(args)}`],
  ["sessions_search", ({ query }) => phrase("Search sessions", after("for", query))],
  ["sessions_list", () => "List sessions"],
  ["session_status", ({ model }) => model ? `Switch to the model ${model}` : "Check the session's status"],
  ["agents_list", () => "List agents"],
  ["subagents", ({ action = "list", target }) => saying("Subagents", phrase(inWords(action), target))],
  ["gateway", ({ action, path }) => saying("Gateway", phrase(action, path))],
  ["create_goal", ({ objective }) => saying("Set a goal", objective)],
  ["update_goal", ({ status }) => saying("Update the goal", status)],
  ["tts", ({ text }) => saying("Speak", text)],
  ["image_generate", generating("a picture")],
  ["music_generate", generating("music")],
  ["video_generate", generating("a video")],
]);

/** Undefined for any other tool. */
export function assistantTitle(name: string, input: unknown): string | undefined {
  return TITLES.get(name)?.(knownArguments.parse(input));
}
