import { LaterWire } from "./later_wire.ts";

/** A loopback relay through which a real gateway looks like a later release. Plain HTTP passes as it is. */
export class LaterRelay implements AsyncDisposable {
  readonly #sockets = new Set<WebSocket>();
  readonly #server = Deno.serve(
    { hostname: "127.0.0.1", port: 0, onListen() {}, onError: () => new Response(null, { status: 503 }) },
    (request) => request.headers.has("upgrade") ? this.#upgrade(request) : this.#forward(request),
  );
  readonly url = `ws://127.0.0.1:${this.#server.addr.port}`;

  constructor(private readonly gatewayPort: number) {}

  async [Symbol.asyncDispose](): Promise<void> {
    for (const socket of this.#sockets) socket.close();
    await this.#server.shutdown();
  }

  #forward({ url, method, headers, body }: Request): Promise<Response> {
    return fetch(Object.assign(new URL(url), { port: this.gatewayPort }), { method, headers, body });
  }

  #upgrade(request: Request): Response {
    const { socket: near, response } = Deno.upgradeWebSocket(request);
    near.onopen = () => this.#relay(near, new WebSocket(`ws://127.0.0.1:${this.gatewayPort}`));
    return response;
  }

  /** The gateway speaks first, so both ends are open by the time that there is anything to pass on. */
  #relay(near: WebSocket, far: WebSocket): void {
    const wire = new LaterWire();
    const join = (from: WebSocket, to: WebSocket, translate: (text: string) => object[]) => {
      this.#sockets.add(from);
      from.onmessage = ({ data }) => {
        for (const frame of translate(data)) if (to.readyState === WebSocket.OPEN) to.send(JSON.stringify(frame));
      };
      from.onclose = () => {
        this.#sockets.delete(from);
        to.close();
      };
    };
    join(near, far, (text) => [wire.toGateway(JSON.parse(text))]);
    join(far, near, (text) => wire.toClient(JSON.parse(text)));
  }
}
