/** A WebSocket relay to a gateway that can lose one call or its reply, which a relay of bytes cannot aim at. */
export class Tap implements AsyncDisposable {
  /** The method of every call that has reached the gateway. */
  readonly calls: string[] = [];
  #trap?: { method: string; loses: "call" | "reply"; after?: string };
  readonly #sockets = new Set<WebSocket>();
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#accept(request));
  readonly url = `ws://127.0.0.1:${this.#server.addr.port}`;

  constructor(private readonly targetUrl: string) {}

  /** Drops the connection at the next call of `method`, or at the first that follows a call of `after`. */
  lose(loses: "call" | "reply", method: string, after?: string): void {
    this.#trap = { method, loses, after };
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const socket of this.#sockets) socket.close();
    await this.#server.shutdown();
  }

  #accept(request: Request): Response {
    const { socket: near, response } = Deno.upgradeWebSocket(request);
    near.onopen = () => this.#relay(near, new WebSocket(this.targetUrl));
    return response;
  }

  #relay(near: WebSocket, far: WebSocket): void {
    let doomedId: string | undefined;
    this.#sockets.add(near).add(far);
    near.onclose = () => far.close();
    far.onclose = () => near.close();
    near.onmessage = ({ data }) => {
      const { id, method } = JSON.parse(data);
      if (this.#trap && this.#trap.after === method) this.#trap.after = undefined;
      const loses = this.#trap?.method === method && !this.#trap?.after ? this.#trap?.loses : undefined;
      if (loses) this.#trap = undefined;
      if (loses === "call") return near.close();
      if (loses === "reply") doomedId = id;
      this.calls.push(method);
      if (far.readyState === WebSocket.OPEN) far.send(data);
    };
    far.onmessage = ({ data }) => {
      if (doomedId === undefined) return near.readyState === WebSocket.OPEN && near.send(data);
      if (JSON.parse(data).id === doomedId) near.close();
    };
  }
}
