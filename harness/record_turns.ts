/**
 * `deno run -A harness/record_turns.ts VERSION [turns|overlaps]` writes that gateway's files in harness/recordings anew.
 * @module
 */
import { join } from "node:path";
import { type Gateway, script, startGateway, type Step, until } from "./mod.ts";
import { connectAsOwner } from "./operator.ts";
import { OVERLAPS, type Stage } from "./overlaps.ts";

const exec = (command: string) => ({ name: "exec", args: { command } });
const read = (path: string) => ({ name: "read", args: { path } });
const delayMs = 170;

/** Steps for the model, or the text of a prompt. */
const TURNS: Record<string, Step[] | string> = {
  "text": [{ text: ["Hel", "lo,\n\n", "- a  \n    b\t", "👩‍👩‍👧", " é\n"], delayMs }],
  "tools": [
    { text: ["Let me ", "look."], tools: [read("a.txt"), read("missing.txt")], delayMs },
    { text: ["Let me ", "look."], tools: [exec("echo one; sleep 0.5; echo two")], delayMs },
    { text: ["All ", "done."], delayMs },
  ],
  "thinking": [
    { think: ["Plan ", "it."], text: ["First.\n\n", "- a\n    b"], tools: [read("a.txt")], delayMs },
    { think: ["Now ", "answer."], text: ["After", "wards."], delayMs },
  ],
  "failed-command": [{ tools: [exec("echo oops; exit 3")] }, { text: "It failed." }],
  "token-limit": [{ text: "cut o", finish: "length" }],
  "directives": [{ text: ["[[reply_to_current]] Sure", ", done.", " NO_REPLY"], delayMs }],
  "silence": [{ text: "NO_REPLY" }],
  "aborted": [{ text: "w{i} ", repeat: 100, delayMs: 400 }],
  "long-output": [{ tools: [exec("seq 1 9000; sleep 1; seq 9001 20000; sleep 1; echo end")] }, { text: "Long." }],
  "command": "/think low",
};

/** Streams that only repeat others, and fields that are large or name the recording machine. */
const DROPPED_STREAMS = ["command_output", "usage", "patch"];
const DROPPED_FIELDS = ["session", "usage", "ts", "__openclaw", "aggregated", "tail", "executionIdentity"];
const DROPPED_OF_HISTORY = ["defaults", "thinkingLevels", "thinkingOptions", "contextBudgetStatus"];
const LONGEST_TEXT = 10_000;

function trimmed(field: string, value: unknown): unknown {
  if (DROPPED_FIELDS.includes(field)) return undefined;
  return typeof value === "string" ? value.slice(0, LONGEST_TEXT) : value;
}

async function save({ version, home }: Gateway, name: string, lines: string[]): Promise<void> {
  const folder = new URL(`./recordings/${version}/`, import.meta.url);
  await Deno.mkdir(folder, { recursive: true });
  await Deno.writeTextFile(new URL(`${name}.ndjson`, folder), `${lines.join("\n")}\n`.replaceAll(home, "/home/user"));
}

async function recordTurns(gateway: Gateway): Promise<void> {
  await Deno.writeTextFile(join(gateway.workspace, "a.txt"), "alpha\n");
  const heard = [];
  const connection = await connectAsOwner(gateway, (frame) => heard.push(frame));

  await Promise.all(
    Object.entries(TURNS).map(async ([name, turn]) => {
      const [sessionKey, runId] = [`agent:main:${name}`, `run-${name}`];
      const own = () => heard.filter(({ event, payload }) => /^(chat|agent)$/.test(event) && payload.runId === runId);
      const message = typeof turn === "string" ? turn : script(...turn);
      await connection.request("chat.send", { sessionKey, message, idempotencyKey: runId });
      if (name === "aborted") {
        await until(() => own().some(({ payload }) => payload.data?.text?.includes("w2")));
        await connection.request("chat.abort", { sessionKey, runId });
      }
      await until(() => own().some(({ payload }) => ["final", "error", "aborted"].includes(payload.state)));
      await until(async () => !(await connection.request("chat.history", { sessionKey })).sessionInfo?.hasActiveRun);
      const { messages } = await connection.request("sessions.get", { key: sessionKey });
      const events = own()
        .filter(({ payload }) => !DROPPED_STREAMS.includes(payload.stream) && payload.data?.kind !== "tool")
        .map(({ event, payload }) => ({ event, payload }));
      const lines = [...events, ...messages.map((row) => ({ row }))].map((line) => JSON.stringify(line, trimmed));
      await save(gateway, name, lines);
    }),
  ).finally(() => connection.close("the recording is done"));
}

async function recordOverlap(gateway: Gateway, name: string, play: (stage: Stage) => Promise<void>): Promise<void> {
  const [sessionKey, heard, prompts] = [`agent:main:${name}`, [], new Map<string, string>()];
  const hear = ({ event, payload }) => {
    const isOfRun = event === "chat" || (event === "agent" && /^(assistant|lifecycle)$/.test(payload.stream));
    if ((isOfRun || event === "session.message") && payload.sessionKey === sessionKey) heard.push({ event, payload });
  };
  let connection = await connectAsOwner(gateway, hear);
  await play({
    sessionKey,
    heard,
    promptFor: (name) => prompts.getOrInsert(name, script({ text: `${name}{i} `, repeat: 3, delayMs: 2_000 })),
    request: (method, params) => connection.request(method, params),
    async restart(signal) {
      await gateway.restart(signal);
      connection = await connectAsOwner(gateway, hear);
    },
  }).finally(() => connection.close("the recording is done"));
  const withNotes = (field: string, value: unknown) => field === "__openclaw" ? value : trimmed(field, value);
  const brief = (field: string, value: unknown) =>
    DROPPED_OF_HISTORY.includes(field) ? undefined : withNotes(field, value);
  await save(gateway, name, heard.map((line) => JSON.stringify(line, brief)));
}

if (import.meta.main) {
  const [version, only] = Deno.args;
  await using gateway = await startGateway({ version });
  if (only !== "overlaps") await recordTurns(gateway);
  for (const [name, play] of Object.entries(only === "turns" ? {} : OVERLAPS[version])) {
    await recordOverlap(gateway, name, play);
  }
}
