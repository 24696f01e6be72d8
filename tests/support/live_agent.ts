/**
 * An ACP agent on stdio with what a screen can use: options, commands, steering, a list of sessions and their past.
 * It appends each prompt, steer and answer that it gets to the file that AGENT_LOG names, as JSON. A prompt is one of
 * `say TEXT`, `work PATH` (which asks for an approval once that file exists), `long KB`, `pick`, `hang`, `die` and
 * `play UPDATES`, which sends those, given as JSON.
 * @module
 */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { appendFileSync, existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import * as z from "zod";
import { until } from "../../harness/until.ts";
import { STUB_AGENT } from "./stub_agent.ts";

export const LIVE_AGENT = [...STUB_AGENT.slice(0, -1), fileURLToPath(import.meta.url)];

const OPTIONS: acp.PermissionOption[] = [
  { optionId: "yes", name: "Yes", kind: "allow_once" },
  { optionId: "no", name: "No", kind: "reject_once" },
];

const log = (entry: unknown) => appendFileSync(Deno.env.get("AGENT_LOG")!, `${JSON.stringify(entry)}\n`);

function configOptions(currentValue = "small"): acp.SessionConfigOption[] {
  const options = ["small", "large"].map((value) => ({ value, name: value }));
  return [{ type: "select", id: "llm", category: "model", name: "Model", currentValue, options }];
}

function sessionOf(client: acp.AgentContext, sessionId: string) {
  const update = (update: acp.SessionUpdate) => client.notify("session/update", { sessionId, update });
  const say = (text: string, sessionUpdate: "agent_message_chunk" | "user_message_chunk" = "agent_message_chunk") =>
    update({ sessionUpdate, content: { type: "text", text } });
  async function edit(): Promise<void> {
    const toolCallId = crypto.randomUUID();
    const content = [{ type: "diff" as const, path: "notes.txt", oldText: "one\ntwo\n", newText: "one\n2\n" }];
    await update({ sessionUpdate: "tool_call", toolCallId, title: "Edit notes.txt", kind: "edit", content });
    const request = { sessionId, toolCall: { toolCallId }, options: OPTIONS };
    const { outcome } = await client.request("session/request_permission", request);
    log({ outcome });
    await update({ sessionUpdate: "tool_call_update", toolCallId, status: "completed" });
    await say("Settled.");
  }
  return { update, say, edit };
}

function serve(): acp.AgentConnection {
  let cancel = () => {};
  return acp.agent({ name: "live" })
    .onRequest("initialize", () => ({
      protocolVersion: 1,
      agentInfo: { name: "stub", version: "1" },
      agentCapabilities: {
        loadSession: true,
        sessionCapabilities: { list: {} },
        promptCapabilities: { image: true, embeddedContext: true },
      },
      _meta: { steering: { supported: !Deno.env.has("AGENT_CANNOT_STEER") } },
    }))
    .onRequest("session/new", () => ({ sessionId: "new", configOptions: configOptions() }))
    .onRequest("session/list", () => ({ sessions: [{ sessionId: "old", cwd: Deno.cwd(), title: "Garden plans" }] }))
    .onRequest("session/load", async ({ params, client }) => {
      const { say, edit } = sessionOf(client, params.sessionId);
      for (let turn = 1; turn <= 12; turn++) {
        await say(`Question ${turn}.`, "user_message_chunk");
        await say(`Answer **${turn}**.`);
      }
      setTimeout(() => say("From the phone", "user_message_chunk").then(edit));
      return {};
    })
    .onRequest("session/set_config_option", ({ params }) => ({ configOptions: configOptions(String(params.value)) }))
    .onRequest("_session/steering", z.object({ prompt: z.unknown() }), ({ params }) => {
      log({ steer: params.prompt });
      return { outcome: "injected" };
    })
    .onNotification("session/cancel", () => cancel())
    .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
      log({ prompt });
      const { update, say, edit } = sessionOf(client, sessionId);
      const [, verb, rest = ""] = (prompt[0]?.type === "text" && prompt[0].text.match(/^(\w+) ?(.*)/)) || [];
      if (verb === "say") await say(rest.replaceAll("ESC", "\x1b").replaceAll("CSI", "\x9b"));
      for (const each of verb === "play" ? JSON.parse(rest) : []) await update(each);
      if (verb === "die") Deno.exit(1);
      if (verb === "work") {
        await update({ sessionUpdate: "plan", entries: [{ content: "Edit", status: "in_progress", priority: "low" }] });
        await until(() => existsSync(rest));
        await edit();
      }
      for (let kb = 0; verb === "long" && kb < Number(rest); kb++) await say(`Part ${kb}. ${"word ".repeat(198)}\n\n`);
      if (verb === "pick") {
        const properties = { colour: { type: "string" as const, enum: ["red", "blue"] } };
        const form = { sessionId, mode: "form" as const, message: "Which colour?", requestedSchema: { properties } };
        log({ form: await client.request("elicitation/create", form) });
      }
      if (verb === "hang") {
        await new Promise<void>((resolve) => cancel = resolve);
        return { stopReason: "cancelled" };
      }
      await update({
        sessionUpdate: "usage_update",
        used: 5_000,
        size: 100_000,
        cost: { amount: 0.25, currency: "USD" },
      });
      return { stopReason: "end_turn" };
    })
    .connect(acp.ndJsonStream(Deno.stdout.writable, Deno.stdin.readable));
}

if (import.meta.main) await serve().closed.then(() => Deno.exit());
