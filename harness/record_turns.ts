/** `deno run -A harness/record_turns.ts VERSION` writes that gateway's files in harness/recordings anew. @module */
import { join } from "node:path";
import { connectorFor } from "../src/gateway/link/connect.ts";
import { DeviceStore } from "../src/gateway/link/device_store.ts";
import { operatorRole } from "../src/gateway/link/handshake.ts";
import { ALL_SCOPES } from "../src/gateway/target.ts";
import { type Gateway, script, startGateway, type Step, until } from "./mod.ts";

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
const LONGEST_TEXT = 10_000;

function trimmed(field: string, value: unknown): unknown {
  if (DROPPED_FIELDS.includes(field)) return undefined;
  return typeof value === "string" ? value.slice(0, LONGEST_TEXT) : value;
}

async function recordTurns(gateway: Gateway): Promise<void> {
  await Deno.writeTextFile(join(gateway.workspace, "a.txt"), "alpha\n");
  const heard = [];
  const connect = connectorFor({
    target: gateway,
    role: operatorRole("0.0.0", ALL_SCOPES),
    device: new DeviceStore(join(gateway.home, "recorder"), console.error),
  });
  const { connection } = await connect((frame) => heard.push(frame), new AbortController().signal);
  const folder = new URL(`./recordings/${gateway.version}/`, import.meta.url);
  await Deno.mkdir(folder, { recursive: true });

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
      const text = `${lines.join("\n")}\n`.replaceAll(gateway.home, "/home/user");
      await Deno.writeTextFile(new URL(`${name}.ndjson`, folder), text);
    }),
  ).finally(() => connection.close("the recording is done"));
}

if (import.meta.main) {
  await using gateway = await startGateway({ version: Deno.args[0] });
  await recordTurns(gateway);
}
