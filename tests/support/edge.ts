/** What stands in front of a remote gateway: certificates, a reverse proxy and a forward proxy, all on loopback. */
import { X509Certificate } from "node:crypto";
import { once } from "node:events";
import { connect, createServer, type Server, type Socket } from "node:net";
import { join } from "node:path";
import * as tls from "node:tls";
import { runOrThrow } from "../../harness/run.ts";

/** A name that only the forward proxy knows. */
export const PROXIED_HOST = "gateway.test";
/** Leads to this machine, yet is no loopback address, so proxy settings apply to it. */
export const UNPROXIED_HOST = "0.0.0.0";

export interface Certificates {
  caFile: string;
  cert: string;
  key: string;
  fingerprint: string;
}

export async function makeCertificates(folder: string): Promise<Certificates> {
  const make = (name: string, ...more: string[]) =>
    runOrThrow([
      "openssl",
      ...`req -x509 -newkey rsa:2048 -nodes -days 2 -subj /CN=${name} -keyout ${name}.key -out ${name}.pem`.split(" "),
      ...more,
    ], { cwd: folder });
  await make("ca");
  const names = `subjectAltName=IP:127.0.0.1,IP:${UNPROXIED_HOST},DNS:${PROXIED_HOST}`;
  await make("leaf", "-CA", "ca.pem", "-CAkey", "ca.key", "-addext", names, "-addext", "basicConstraints=CA:FALSE");
  const [cert, key] = ["leaf.pem", "leaf.key"].map((name) => Deno.readTextFileSync(join(folder, name)));
  return { caFile: join(folder, "ca.pem"), cert, key, fingerprint: new X509Certificate(cert).fingerprint256 };
}

export interface Relay extends Disposable {
  port: number;
  /** The head of each request that arrived. */
  requests: string[];
}

/** Ends TLS, and makes each client look remote to the gateway. Without the `demanded` header line it answers 403. */
export function startReverseProxy(gatewayPort: number, { cert, key }: Certificates, demanded = ""): Promise<Relay> {
  return listen(tls.createServer({ cert, key }), "secureConnection", (head, near) => {
    if (!head.toLowerCase().includes(demanded.toLowerCase())) return refuse(near, "403 Forbidden");
    splice(near, gatewayPort).write(head.replace("\r\n", "\r\nX-Forwarded-For: 203.0.113.7\r\n"));
  });
}

/** Tunnels to `port` on loopback, whichever host is asked for. Without that `login` it answers 407. */
export function startForwardProxy(port: number, login: string): Promise<Relay> {
  return listen(createServer(), "connection", (head, near) => {
    if (!head.includes(`Basic ${btoa(login)}`)) return refuse(near, "407 Proxy Authentication Required");
    near.write("HTTP/1.1 200 OK\r\n\r\n");
    splice(near, port);
  });
}

async function listen(server: Server, event: string, serve: (head: string, near: Socket) => void): Promise<Relay> {
  const requests: string[] = [];
  const sockets = new Set<Socket>();
  server.on(event, (near: Socket) => {
    sockets.add(near.on("error", () => {}));
    let head = "";
    near.on("data", function read(data) {
      head += data;
      if (!head.includes("\r\n\r\n")) return;
      near.off("data", read);
      requests.push(head);
      serve(head, near);
    });
  });
  await once(server.listen(0, "127.0.0.1"), "listening");
  return {
    port: server.address().port,
    requests,
    [Symbol.dispose]() {
      server.close();
      for (const socket of sockets) socket.destroy();
    },
  };
}

function splice(near: Socket, port: number): Socket {
  const far = connect(port, "127.0.0.1").on("error", () => near.destroy());
  near.on("close", () => far.destroy()).pipe(far).pipe(near);
  return far;
}

function refuse(socket: Socket, status: string): void {
  socket.end(`HTTP/1.1 ${status}\r\nContent-Length: 0\r\nConnection: close\r\n\r\n`);
}
