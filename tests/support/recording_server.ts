import { RecordedGateway } from "../../harness/recorded_gateway.ts";
import { readRecording } from "../../harness/recording.ts";

/** A gateway on loopback, for the built executable. It answers each prompt with a recorded turn of plain text. */
export function serveRecording(version: string) {
  const prompts: string[] = [];
  const gateway = new RecordedGateway(version, (message) => (prompts.push(message), readRecording(version, "text")));
  const playing = setInterval(() => gateway.advance(), 1);
  let sockets = 0;
  const server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    sockets++;
    socket.onopen = () => {
      const wire = gateway.accept(socket);
      socket.onmessage = ({ data }) => wire.send(data);
      socket.onclose = wire.close;
    };
    return response;
  });
  return {
    url: `ws://127.0.0.1:${server.addr.port}`,
    prompts,
    sockets: () => sockets,
    [Symbol.asyncDispose]: () => (clearInterval(playing), server.shutdown()),
  };
}
