import { setTimeout as delay } from "node:timers/promises";
import type { JsonObject } from "./json.ts";
import { type ChatMessage, nextStep, type Step } from "./script.ts";

export interface ModelRequest extends JsonObject {
  model: string;
  messages: ChatMessage[];
}

/** What the model reports for every call. */
export const MODEL_USAGE = { prompt_tokens: 1200, completion_tokens: 34, total_tokens: 1234 };

/** An OpenAI-compatible server on loopback that streams what `script()` tells it to. */
export class ScriptedModel implements AsyncDisposable {
  readonly requests: ModelRequest[] = [];
  readonly #stopping = new AbortController();
  readonly #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, signal: this.#stopping.signal, onListen() {} },
    (request) => this.#answer(request),
  );
  readonly baseUrl = `http://127.0.0.1:${this.#server.addr.port}/v1`;

  async [Symbol.asyncDispose](): Promise<void> {
    this.#stopping.abort();
    await this.#server.finished;
  }

  async #answer(request: Request): Promise<Response> {
    if (request.method !== "POST" || !request.url.endsWith("/chat/completions")) {
      return new Response(null, { status: 404 });
    }
    const body: ModelRequest = await request.json();
    this.requests.push(body);
    const step = nextStep(body.messages);
    if (step.status) {
      const message = chunksOf(step.text).join("") || "scripted failure";
      return Response.json({ error: { message } }, { status: step.status });
    }
    const events = ReadableStream.from(serverSentEvents(step, body.model, this.#stopping.signal));
    return new Response(events, { headers: { "content-type": "text/event-stream" } });
  }
}

async function* serverSentEvents(step: Step, model: string, signal: AbortSignal): AsyncGenerator<Uint8Array> {
  const id = `chatcmpl-${crypto.randomUUID()}`;
  const event = (data: string) => new TextEncoder().encode(`data: ${data}\n\n`);
  const chunk = (fields: JsonObject) =>
    event(JSON.stringify({ id, object: "chat.completion.chunk", model, ...fields }));
  const choice = (delta: JsonObject, finish_reason: string | null = null) =>
    chunk({ choices: [{ index: 0, delta, finish_reason }] });

  yield choice({ role: "assistant" });
  for (const delta of deltasOf(step)) {
    yield choice(delta);
    if (step.delayMs) await delay(step.delayMs, undefined, { signal }).catch(() => {});
    if (signal.aborted) return;
  }
  yield choice({}, step.finish ?? (step.tools?.length ? "tool_calls" : "stop"));
  yield chunk({ choices: [], usage: MODEL_USAGE });
  yield event("[DONE]");
}

function* deltasOf({ think, text, repeat = 1, tools = [] }: Step): Generator<JsonObject> {
  for (const chunk of chunksOf(think)) yield { reasoning_content: chunk.replaceAll("{i}", "0") };
  for (let round = 0; round < repeat; round++) {
    for (const chunk of chunksOf(text)) yield { content: chunk.replaceAll("{i}", String(round)) };
  }
  for (const [index, { name, args }] of tools.entries()) {
    const id = `call${crypto.randomUUID().slice(0, 8)}`;
    yield { tool_calls: [{ index, id, type: "function", function: { name, arguments: JSON.stringify(args) } }] };
  }
}

function chunksOf(text: Step["text"] = []): readonly string[] {
  return typeof text === "string" ? [text] : text;
}
