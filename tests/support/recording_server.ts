import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording } from "../../harness/recording.ts";

/** A gateway on loopback, for the built executable. It answers each prompt with a recorded turn of plain text. */
export function serveRecording(version: string, demandedToken?: string) {
  const prompts: string[] = [];
  const gateway = new RecordedGateway(version, (message) => (prompts.push(message), readRecording(version, "text")));
  const playing = setInterval(() => gateway.advance(), 1);
  let sockets = 0;
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    sockets++;
    socket.onopen = () => {
      const wire = gateway.accept(socket);
      socket.onmessage = ({ data }) => {
        const { id, method, params } = JSON.parse(data);
        if (!demandedToken || method !== "connect" || params.auth.token === demandedToken) return wire.send(data);
        const details = { code: params.auth.token ? "AUTH_TOKEN_MISMATCH" : "AUTH_TOKEN_MISSING" };
        const error = { code: "INVALID_REQUEST", message: "unauthorized", details };
        socket.send(JSON.stringify({ type: "res", id, ok: false, error }));
      };
      socket.onclose = wire.close;
    };
    return response;
  });
  return {
    url: `ws://127.0.0.1:${server.addr.port}`,
    prompts,
    overrides: gateway.overrides,
    tellAll: (frame) => gateway.tellAll(JSON.stringify(frame)),
    sockets: () => sockets,
    [Symbol.asyncDispose]: () => (clearInterval(playing), server.shutdown()),
  };
}
