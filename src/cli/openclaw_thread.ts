/** A thread of `openclaw acp`, which stores ACP updates, as the turns that our ledger stores. */
import * as z from "zod";
import { UpdateReader } from "../client/update_reader.ts";
import type { ImportedThread } from "../ledger/import.ts";
import type { ForeignThread } from "../ledger/openclaw_ledger.ts";
import { Assembler } from "../turn/assembler.ts";
import type { PromptBlock, TurnEvent } from "../turn/events.ts";
import { joinAll } from "../turn/join.ts";
import { titleOf } from "../bridge/threads/titles.ts";
import { withoutBridgeLines } from "../gateway/sessions/message_lines.ts";

const promptChunk = z.object({
  sessionUpdate: z.literal("user_message_chunk"),
  content: z.discriminatedUnion("type", [
    z.object({ type: z.literal("text"), text: z.string().transform(withoutBridgeLines) }),
    z.object({ type: z.literal("image"), data: z.string(), mimeType: z.string() }),
    z.object({ type: z.literal("resource_link"), uri: z.string(), name: z.string() }),
    z.object({
      type: z.literal("resource"),
      resource: z.union([
        z.object({ uri: z.string(), text: z.string() }),
        z.object({ uri: z.string(), blob: z.string() }),
      ]),
    }),
  ]),
});

interface ForeignTurn {
  id: string;
  at: number;
  prompt: PromptBlock[];
  updates: unknown[];
}

export function importedThreadOf(foreign: ForeignThread): ImportedThread {
  const { sessionId: id, sessionKey, cwd, createdAt, updatedAt, complete } = foreign;
  const turns = splitTurns(foreign.events);
  const words = turns.flatMap(({ prompt }) => prompt).flatMap(({ text }) => typeof text === "string" ? text : []);
  const title = titleOf(words.find((text) => !text.startsWith("/")) ?? "");
  return {
    thread: { id, key: sessionKey.toLowerCase(), cwd, title, createdAt, updatedAt },
    complete,
    turns: turns.map((turn) => ({ id: turn.id, at: turn.at, events: eventsOf(turn) })).filter(({ events }) =>
      events.length > 1
    ),
  };
}

function splitTurns(events: ForeignThread["events"]): ForeignTurn[] {
  const turns = new Map<string, ForeignTurn>();
  let current: ForeignTurn | undefined;
  for (const { at, runId, update } of events) {
    const block = promptChunk.safeParse(update).data?.content;
    const continues = current && !(block && current.updates.length > 0);
    const id = runId ?? (continues ? current!.id : `imported ${turns.size}`);
    current = turns.get(id) ?? { id, at, prompt: [], updates: [] };
    turns.set(id, current);
    if (block) current.prompt.push(block);
    else current.updates.push(update);
  }
  return [...turns.values()];
}

/** Each turn counts as completed, so that where the gateway still has it, its fuller version is the one replayed. */
function eventsOf({ prompt, updates }: ForeignTurn): TurnEvent[] {
  const [reader, assembler] = [new UpdateReader(), new Assembler()];
  const events: TurnEvent[] = [
    ...prompt.length > 0 ? [{ type: "turn_started" as const, prompt }] : [],
    ...updates.flatMap((update) => reader.read(update)).filter(({ type }) => type !== "status"),
    { type: "turn_completed", reason: "end_turn" },
  ];
  return joinAll(events.flatMap((event) => assembler.push(event)));
}
