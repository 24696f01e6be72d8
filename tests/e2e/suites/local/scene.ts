import { readFileSync } from "node:fs";
import { join } from "node:path";
import { type Gateway, messageText, script, type Workbench } from "../../../../harness/mod.ts";

export const tool = (name, args = {}) => ({ name: `project_${name}`, args });
export const read = (path) => tool("read", { path });
export const edit = (path, old_text, new_text) => tool("edit", { path, old_text, new_text });
export const write = (path, content = "x\n") => tool("write", { path, content });
export const run = (command, timeout?) => tool("run", { command, timeout });
export const wrapped = (id, args) => ({ name: "tool_call", args: { id, args } });
export const ASK = "session/request_permission";

export class LocalScene {
  #folders = 0;

  constructor(
    readonly gateway: Gateway,
    readonly bench: Workbench,
    readonly agent = { id: "main", workspace: gateway.workspace },
  ) {}

  /** A new project with these files. */
  project(files: Record<string, string> = {}) {
    const name = `project-${++this.#folders}`;
    for (const [path, text] of Object.entries(files)) this.bench.file(`${name}/${path}`, text);
    const cwd = this.bench.folder(name);
    return { cwd, path: (file) => join(cwd, file), text: (file) => readFileSync(join(cwd, file), "utf8") };
  }

  /** What the model was offered and told in the turn with that script, and the results of its last `count` calls. */
  seenIn(marker: string, count: number) {
    const { messages, tools = [] } = this.gateway.modelRequests
      .findLast(({ messages }) => messages.some((each) => each.role === "user" && messageText(each).includes(marker)));
    return {
      results: count ? messages.filter(({ role }) => role === "tool").slice(-count).map(messageText) : [],
      offered: tools.map((each) => each.function.name),
      system: messageText(messages[0]),
    };
  }

  /** One turn of `run --local` that makes `calls` in order. */
  async job(cwd: string, flags: string[], ...calls) {
    const { url, tokenFile } = this.bench.gateway;
    const marker = script(...calls.map((call) => ({ tools: [call] })));
    const args = [
      "run",
      "--url",
      url,
      "--token-file",
      tokenFile,
      "--agent",
      this.agent.id,
      "--local",
      "--cwd",
      cwd,
      ...flags,
      marker,
    ];
    const end = await this.bench.run(args, { env: { HIDDEN: this.gateway.token, KEPT: "kept-value" } });
    if (end.code !== 0) throw new Error(end.stderr);
    return { ...end, ...this.seenIn(marker, calls.length) };
  }

  async window(
    cwd: string,
    { thread, capabilities = {}, handlers = {}, params = {}, args = ["--local"], ...options } = {},
  ) {
    const editor = this.bench.editor({ args: ["--agent", this.agent.id, ...args], ...options });
    Object.assign(editor.handlers, handlers);
    await editor.initialize({ session: { notices: {} }, ...capabilities });
    const opened = thread
      ? await editor.request("session/load", { sessionId: thread, cwd, mcpServers: [], ...params })
      : await editor.request("session/new", { cwd, mcpServers: [], ...params });
    const id = thread ?? opened.sessionId;
    return {
      editor,
      id,
      opened,
      use: async (...calls) => {
        const marker = script(...calls.map((call) => ({ tools: [call] })));
        await editor.prompt(id, marker);
        return this.seenIn(marker, calls.length).results;
      },
      /** The answer to a command of the bridge's. */
      async command(text) {
        await editor.prompt(id, text);
        return editor.updates(id, "agent_message_chunk").at(-1).content.text;
      },
      asked: () => editor.received(ASK).map(({ toolCall }) => toolCall.title),
      notices: () => editor.updates(id, "notice").map(({ title }) => title),
      access: (value) =>
        editor.request("session/set_config_option", { sessionId: id, configId: "permission_mode", value }),
      [Symbol.asyncDispose]: () => editor.close(),
    };
  }
}
