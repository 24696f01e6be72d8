/**
 * A small ACP agent on stdio, for tests of our ACP clients. Each line of a prompt is one instruction:
 * `say TEXT`, `edit PATH`, `write PATH`, `read PATH`, `pick [SCHEMA]`, `heard`, `child [detached]`, `env NAME`, `environment`, `whoami`, `await PATH`, `hang`,
 * `deaf`, `fail TEXT`, `die [LAST WORDS]`, `logout`, `sh COMMAND`, `spell TEXT`, `settings` or `mode ID`.
 * STUB_MODES lists its modes, STUB_RELEASE is its own version, and STUB_VERSION that of ACP. With STUB_FORGETS set, it refuses to resume a session, and with STUB_LINGERS it
 * outlives its stdin. STUB_SESSIONS names a JSON file with the sessions that it lists, one to a page.
 * @module
 */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { existsSync } from "node:fs";
import { fileURLToPath } from "node:url";
import { scriptCommand, STAY } from "./system.ts";

const CONFIG = fileURLToPath(new URL("../../deno.json", import.meta.url));

/** The argument list that starts it. */
export const STUB_AGENT = [Deno.execPath(), "run", "-A", "--quiet", "--config", CONFIG, fileURLToPath(import.meta.url)];

const OPTIONS: acp.PermissionOption[] = [
  { optionId: "yes", name: "Yes", kind: "allow_once" },
  { optionId: "no", name: "No", kind: "reject_once" },
];

function serve(): acp.AgentConnection {
  const cancels = new Map<string, () => void>();
  const modes = Deno.env.get("STUB_MODES")?.split(",");
  const choices: Record<string, string[]> = modes ? { model: ["small", "large"], mode: modes } : {};
  const chosen = Object.fromEntries(Object.entries(choices).map(([id, values]) => [id, values[0]!]));
  const configOptions = (): acp.SessionConfigOption[] =>
    Object.entries(choices).map(([id, values]) => (
      {
        id,
        name: id,
        type: "select",
        currentValue: chosen[id]!,
        options: values.map((value) => ({ value, name: value })),
      }
    ));
  const heard: string[] = [];
  let meta: unknown;
  const opened = ({ _meta }: { _meta?: unknown }) => {
    meta = _meta;
    return modes ? { configOptions: configOptions() } : {};
  };
  return acp.agent({ name: "stub" })
    .onRequest(
      "initialize",
      () => ({
        protocolVersion: Number(Deno.env.get("STUB_VERSION") ?? 1),
        agentInfo: { name: "stub", version: Deno.env.get("STUB_RELEASE") ?? "1.0.0" },
        agentCapabilities: { sessionCapabilities: { resume: {}, list: {} } },
      }),
    )
    .onRequest("session/list", ({ params: { cursor } }) => {
      const path = Deno.env.get("STUB_SESSIONS");
      const [all, at] = [path ? JSON.parse(Deno.readTextFileSync(path)) : [], Number(cursor ?? 0)];
      return { sessions: all.slice(at, at + 1), nextCursor: at + 1 < all.length ? `${at + 1}` : undefined };
    })
    .onRequest("session/new", ({ params }) => ({ sessionId: crypto.randomUUID(), ...opened(params) }))
    .onRequest(
      "session/resume",
      ({ params }) => Deno.env.has("STUB_FORGETS") ? Promise.reject(new Error("unknown")) : opened(params),
    )
    .onRequest("session/set_config_option", ({ params: { configId, value } }) => {
      chosen[configId] = choices[configId]?.find((each) => each === value) ?? chosen[configId]!;
      return { configOptions: configOptions() };
    })
    .onNotification("session/cancel", ({ params }) => cancels.get(params.sessionId)?.())
    .onRequest("session/prompt", async ({ params: { sessionId, prompt }, client }) => {
      const update = (update: acp.SessionUpdate) => client.notify("session/update", { sessionId, update });
      const say = (text: string) => update({ sessionUpdate: "agent_message_chunk", content: { type: "text", text } });
      const call = async (toolCall: Omit<acp.ToolCall, "toolCallId">) => {
        const toolCallId = crypto.randomUUID();
        await update({ sessionUpdate: "tool_call", toolCallId, ...toolCall });
        const request = { sessionId, toolCall: { toolCallId }, options: OPTIONS };
        const { outcome } = await client.request("session/request_permission", request);
        const allowed = outcome.outcome === "selected" && outcome.optionId === "yes";
        await update({ sessionUpdate: "tool_call_update", toolCallId, status: allowed ? "completed" : "failed" });
        await say(allowed ? "allowed\n" : "refused\n");
      };
      for (const line of prompt.flatMap((block) => block.type === "text" ? block.text.split(/\n|; /) : [])) {
        const [, verb, rest = ""] = line.match(/^(\w+) ?(.*)/) ?? [];
        if (verb === "say") await say(`${rest.replaceAll("ESC", "\x1b")}\n`);
        if (verb === "heard") await say(`${JSON.stringify(heard)}\n`);
        else heard.push(line);
        if (verb === "env") await say(`${rest}=${Deno.env.get(rest) ?? ""}\n`);
        if (verb === "environment") await say(`${JSON.stringify(Deno.env.toObject())}\n`);
        if (verb === "whoami") await say(`${JSON.stringify({ pid: Deno.pid, cwd: Deno.cwd(), sessionId })}\n`);
        while (verb === "await" && !existsSync(rest)) await new Promise((resolve) => setTimeout(resolve, 20));
        if (verb === "deaf") await new Promise(() => {});
        if (verb === "read") {
          await call({ name: "read", title: `Read ${rest}`, kind: "read", rawInput: { path: rest } });
        }
        if (verb === "edit") {
          await call({
            title: `Edit ${rest}`,
            kind: "edit",
            content: [{ type: "diff", path: rest, oldText: "a\n", newText: "b\n" }],
          });
        }
        if (verb === "pick") {
          const properties = { colour: { type: "string" as const, enum: ["red", "blue"] } };
          const requestedSchema = rest ? JSON.parse(rest) : { properties };
          const form = { sessionId, mode: "form" as const, message: "Which colour?", requestedSchema };
          await say(`${JSON.stringify(await client.request("elicitation/create", form))}\n`);
        }
        if (verb === "child") {
          const [program, ...args] = scriptCommand(STAY);
          const child = new Deno.Command(program, { args, stdout: "null", detached: rest === "detached" });
          await say(`child ${child.spawn().pid}\n`);
        }
        if (verb === "write") Deno.writeTextFileSync(rest, "written\n");
        if (verb === "fail") throw new Error(rest);
        if (verb === "sh") await call({ title: "bash", kind: "execute", rawInput: { command: rest } });
        if (verb === "spell") { for (const letter of rest) await say(letter); }
        if (verb === "settings") await say(`${chosen.model} ${chosen.mode} ${JSON.stringify(meta)}\n`);
        if (verb === "mode") {
          chosen.mode = rest;
          await update({ sessionUpdate: "current_mode_update", currentModeId: rest });
        }
        if (verb === "logout") throw acp.RequestError.authRequired();
        if (verb === "die") {
          if (rest) console.error(rest);
          Deno.exit(1);
        }
        if (verb === "hang") {
          await new Promise<void>((resolve) => cancels.set(sessionId, resolve));
          return { stopReason: "cancelled" };
        }
      }
      return { stopReason: "end_turn" };
    })
    .connect(acp.ndJsonStream(Deno.stdout.writable, Deno.stdin.readable));
}

if (import.meta.main) {
  await serve().closed.then(() => Deno.env.has("STUB_LINGERS") ? setTimeout(Deno.exit, 60_000) : Deno.exit());
}
