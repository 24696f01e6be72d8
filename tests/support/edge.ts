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

const OPENSSL_CONFIG = `[req]
distinguished_name = name
[name]
[authority]
basicConstraints = critical, CA:TRUE
keyUsage = keyCertSign
[leaf]
basicConstraints = CA:FALSE
subjectAltName = IP:127.0.0.1, IP:${UNPROXIED_HOST}, DNS:${PROXIED_HOST}
`;

/** With only what LibreSSL and OpenSSL 1.1 know too, since macOS has one of those. */
export async function makeCertificates(folder: string): Promise<Certificates> {
  const openssl = (line: string) => runOrThrow(["openssl", ...line.split(" ")], { cwd: folder });
  const request = (name: string) =>
    `req -config openssl.cnf -newkey rsa:2048 -nodes -subj /CN=${name} -keyout ${name}.key`;
  const signed = (extensions: string) => `-sha256 -days 2 -extensions ${extensions}`;
  Deno.writeTextFileSync(join(folder, "openssl.cnf"), OPENSSL_CONFIG);
  await openssl(`${request("ca")} -x509 ${signed("authority")} -out ca.pem`);
  await openssl(`${request("leaf")} -out leaf.csr`);
  await openssl(
    `x509 -req -in leaf.csr -CA ca.pem -CAkey ca.key -CAcreateserial -extfile openssl.cnf ${
      signed("leaf")
    } -out leaf.pem`,
  );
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
