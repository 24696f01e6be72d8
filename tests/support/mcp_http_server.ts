/** The reply of an MCP server that has these tools. `said` is the text of any call's result. */
export function mcpReply({ id, method, params }, toolNames: string[], said: string): object {
  const results: Record<string, object> = {
    initialize: {
      protocolVersion: params?.protocolVersion,
      capabilities: { tools: {} },
      serverInfo: { name: "test", version: "1" },
    },
    "tools/list": { tools: toolNames.map((name) => ({ name, inputSchema: { type: "object" } })) },
    "tools/call": { content: [{ type: "text", text: said }] },
  };
  const result = results[method];
  return { jsonrpc: "2.0", id, ...result ? { result } : { error: { code: -32601, message: method } } };
}

/** An MCP server over streamable HTTP on loopback. It demands a header, and each of its tools says its own name. */
export function startHttpMcpServer(
  authorization: string,
  toolNames: string[],
  respond = (reply: object, _tool?: string) => Response.json(reply),
): Deno.HttpServer<Deno.NetAddr> {
  return Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, async (request) => {
    if (request.headers.get("authorization") !== authorization) return new Response("Who?", { status: 403 });
    if (request.method !== "POST") return new Response(null, { status: 405 });
    const message = await request.json();
    if (message.id === undefined) return new Response(null, { status: 202 });
    return respond(mcpReply(message, toolNames, `called ${message.params?.name}`), message.params?.name);
  });
}
