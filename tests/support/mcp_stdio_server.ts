/**
 * An MCP server on stdio. Its arguments are lines that it prints before each reply.
 * Its tool `pid` gives its process id, `hang` never answers, and `die` exits.
 * @module
 */
import { createInterface } from "node:readline";
import { fileURLToPath } from "node:url";
import { mcpReply } from "./mcp_http_server.ts";

/** As an editor lists it. */
export function stdioMcpServer(name: string, ...junk: string[]) {
  const args = ["run", "--no-config", fileURLToPath(import.meta.url), ...junk];
  return { name, command: Deno.execPath(), args, env: [] };
}

if (import.meta.main) {
  for await (const line of createInterface({ input: (await import("node:process")).stdin })) {
    const request = JSON.parse(line);
    if (request.params?.name === "die") Deno.exit(1);
    if (request.id === undefined || request.params?.name === "hang") continue;
    console.log([...Deno.args, JSON.stringify(mcpReply(request, ["pid", "hang", "die"], `${Deno.pid}`))].join("\n"));
  }
}
