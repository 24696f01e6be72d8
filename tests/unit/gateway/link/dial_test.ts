import assert from "node:assert/strict";
import { dialerFor, needsNoDelay } from "../../../../src/gateway/link/dial.ts";
import { makeCertificates, startReverseProxy } from "../../../support/edge.ts";
import { freePort } from "../../../../harness/free_port.ts";
import { Workbench } from "../../../../harness/mod.ts";
import { needs } from "../../../support/system.ts";

async function obstacleAt(port: number): Promise<string | undefined> {
  const dial = await dialerFor({ url: `ws://127.0.0.1:${port}/?key=hunter2` });
  const closed = Promise.withResolvers();
  let message;
  const socket = dial({ onText: assert.fail, onClose: closed.resolve }, (obstacle) => message = obstacle.message);
  await closed.promise;
  socket.close();
  return message;
}

Deno.test("ws:// to a TLS port is told to use wss://", needs("openssl"), async () => {
  await using bench = new Workbench();
  const certificates = await makeCertificates(bench.folder("tls"));
  using proxy = await startReverseProxy(freePort(), certificates);
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {}, ...certificates }, assert.fail);
  for (const port of [proxy.port, server.addr.port]) {
    assert.equal(await obstacleAt(port), `ws://127.0.0.1:${port} speaks TLS, which ws:// does not. Use wss://.`);
  }
});

Deno.test("ws:// to a closed port, or to plain HTTP that refuses, is not", async () => {
  const refuse = () => new Response(null, { status: 400 });
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, refuse);
  for (const port of [freePort(), server.addr.port]) assert.equal(await obstacleAt(port), undefined);
});

Deno.test(
  "a dial that sends without delay carries frames, trusts no unknown certificate, and names a fault",
  needs("openssl"),
  async () => {
    await using bench = new Workbench();
    const certificates = await makeCertificates(bench.folder("tls"));
    const echo = (request) => {
      const { socket, response } = Deno.upgradeWebSocket(request);
      Object.assign(socket, { onopen: () => socket.send("hello"), onmessage: ({ data }) => socket.send(data) });
      return response;
    };
    const options = { hostname: "127.0.0.1", port: 0, onListen() {} };
    const [plain, secure] = [Deno.serve(options, echo), Deno.serve({ ...options, ...certificates }, echo)];
    async function outcomeOf(url, more = {}) {
      const { promise, resolve } = Promise.withResolvers();
      const dial = await dialerFor({ url, sendsMuch: true, ...more });
      const onText = (text) => text === "hello" ? socket.send("echo") : resolve(text);
      const socket = dial({ onText, onBytes() {}, onClose: resolve }, ({ message }) => resolve(message));
      return await promise.finally(() => socket.close());
    }
    const caCerts = [Deno.readTextFileSync(certificates.caFile)];
    assert.equal(await outcomeOf(`ws://127.0.0.1:${plain.addr.port}`), "echo");
    assert.equal(await outcomeOf(`wss://127.0.0.1:${secure.addr.port}`, { caCerts }), "echo");
    assert.match(await outcomeOf(`wss://127.0.0.1:${secure.addr.port}`), /certificate/);
    assert.match(await outcomeOf(`ws://127.0.0.1:${secure.addr.port}`), /Use wss/);
    await Promise.all([plain.shutdown(), secure.shutdown()]);
  },
);

Deno.test("a dial that sends without delay tells of a large frame's bytes as they come", async () => {
  const size = 1_000_000;
  await using server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => {
    const { socket, response } = Deno.upgradeWebSocket(request);
    socket.onopen = () => socket.send("x".repeat(size));
    return response;
  });
  const dial = await dialerFor({ url: `ws://127.0.0.1:${server.addr.port}`, sendsMuch: true });
  const { promise, resolve, reject } = Promise.withResolvers();
  const counts = [];
  const onText = ({ length }) => resolve([length, counts.length > 1, counts.reduce((a, b) => a + b, 0) >= size]);
  const socket = dial({ onText, onBytes: (count) => counts.push(count), onClose: reject }, reject);
  assert.deepEqual(await promise.finally(() => socket.close()), [size, true, true]);
});

Deno.test("a dial sends without delay to another machine, or where frames are large, unless a proxy is in the way", () => {
  const cases = [
    [{ url: "wss://gateway.example.com" }, true],
    [{ url: "ws://100.64.0.7:18789" }, true],
    [{ url: "ws://127.0.0.1:18789" }, false],
    [{ url: "ws://localhost:18789", sendsMuch: true }, true],
    [{ url: "wss://gateway.example.com", proxy: "http://proxy.example.com" }, false],
  ];
  assert.deepEqual(cases.map(([target]) => [target, needsNoDelay(target)]), cases);
});
