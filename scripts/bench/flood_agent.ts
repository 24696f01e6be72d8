/** A coding agent that answers the prompt "N" with N megabytes, in small chunks and as fast as they are read. */
import { createInterface } from "node:readline";
import { KB, lines } from "./loads.ts";

const CHUNK_CHARS = 100;

export const floodOf = (megabytes: number): string[] =>
  lines(Math.round(megabytes * KB * KB / CHUNK_CHARS), CHUNK_CHARS);

if (import.meta.main) {
  const send = (frame: object) => console.log(JSON.stringify({ jsonrpc: "2.0", ...frame }));
  const sessionId = crypto.randomUUID();
  for await (const line of createInterface(process.stdin)) {
    const { id, method, params } = JSON.parse(line);
    if (method === "initialize") send({ id, result: { protocolVersion: 1 } });
    if (method === "session/new") send({ id, result: { sessionId } });
    if (method !== "session/prompt") continue;
    for (const text of floodOf(Number(params.prompt[0].text))) {
      const update = { sessionUpdate: "agent_message_chunk", content: { type: "text", text } };
      send({ method: "session/update", params: { sessionId, update } });
    }
    send({ id, result: { stopReason: "end_turn" } });
  }
}
