import type { Wire } from "../../harness/recorded_gateway.ts";

/** Opens a connection to a gateway, which is to speak through `near`. */
export type Backend = (near: Wire) => Wire;

export function socketTo(url: string): Backend {
  return (near) => {
    const socket = new WebSocket(url);
    socket.onmessage = ({ data }) => near.send(data);
    socket.onclose = () => near.close();
    return wireOf(socket);
  };
}

function wireOf(socket: WebSocket): Wire {
  return { send: (text) => socket.readyState === WebSocket.OPEN && socket.send(text), close: () => socket.close() };
}

const REMEMBERED_FRAMES = 8;

/** A WebSocket server before a gateway. It tells of each frame that passes, and can repeat the gateway's. */
export class Relay implements AsyncDisposable {
  /** The thread's frames in both directions, each on a line with its time. */
  readonly log: string[] = [];
  /** Called for each call, each reply, and each event that has the text `topic`, before it is passed on. */
  onFrame = (): void => {};
  topic = "";
  #repeats = 0;
  /** For each connection, by the call's id. */
  readonly #sends: Map<string, string>[] = [];
  readonly #sockets = new Set<WebSocket>();
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#accept(request));
  readonly url = `ws://127.0.0.1:${this.#server.addr.port}`;

  constructor(private readonly backend: Backend, private readonly onRepeat: () => void) {}

  /** Each of the next frames comes twice, an event under a new number too, and an old frame comes again after it. */
  repeat(frames: number): void {
    this.#repeats = frames;
  }

  /** Every `chat.send` that has reached the gateway and was not refused. */
  get sends(): string[] {
    return this.#sends.flatMap((sends) => [...sends.values()]);
  }

  async [Symbol.asyncDispose](): Promise<void> {
    for (const socket of this.#sockets) socket.close();
    await this.#server.shutdown();
  }

  #accept(request: Request): Response {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onopen = () => {
      const sends = new Map<string, string>();
      const far = this.backend(this.#towardsBridge(wireOf(socket), (id) => sends.delete(id)));
      this.#sends.push(sends);
      this.#sockets.add(socket);
      socket.onclose = () => this.#sockets.delete(socket) && far.close();
      socket.onmessage = ({ data }) => {
        const { id, method } = JSON.parse(data);
        if (method === "chat.send") sends.set(id, data);
        this.log.push(`${Date.now()} > ${data}`);
        this.onFrame();
        far.send(data);
      };
    };
    return response;
  }

  #towardsBridge(near: Wire, onRefused: (id: string) => void): Wire {
    let lastSeq = 0;
    let recent: string[] = [];
    const send = (text: string) => {
      const frame = JSON.parse(text);
      if (frame.ok === false) onRefused(frame.id);
      const numbered = () => frame.seq === undefined ? text : JSON.stringify({ ...frame, seq: ++lastSeq });
      if (frame.type === "event" && !text.includes(this.topic)) return near.send(numbered());
      this.log.push(`${Date.now()} < ${text}`);
      this.onFrame();
      recent = [...recent.slice(-REMEMBERED_FRAMES), numbered()];
      near.send(recent.at(-1)!);
      if (this.#repeats === 0) return;
      this.#repeats--;
      for (const again of [numbered(), recent[0]!]) near.send(again);
      this.onRepeat();
    };
    return { send, close: near.close };
  }
}
