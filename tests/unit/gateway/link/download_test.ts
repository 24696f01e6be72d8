import assert from "node:assert/strict";
import { Workbench } from "../../../../harness/mod.ts";
import { addressOf, downloaderFor } from "../../../../src/gateway/link/download.ts";
import { makeCertificates, PROXIED_HOST, startForwardProxy } from "../../../support/edge.ts";
import { needs } from "../../../support/system.ts";

const PATH = "/media/1?mediaTicket=hunter2";
const PICTURE = Uint8Array.from({ length: 2 ** 20 }, (_, index) => index % 251);
const never = new AbortController().signal;
const local = { hostname: "127.0.0.1", port: 0, onListen() {} };

Deno.test("addressOf() keeps the socket's host, path and query, and refuses any other host", () => {
  const target = { url: "wss://gateway.test/claw/?key=k" };
  for (const path of [PATH, `/claw${PATH}`, `/..${PATH}`, `https://gateway.test${PATH}`]) {
    assert.equal(addressOf(target, path).href, "https://gateway.test/claw/media/1?key=k&mediaTicket=hunter2");
  }
  for (
    const path of ["https://other.test/a", "//other.test/a", "/\\other.test/a", "http://gateway.test/a", "file:///a"]
  ) {
    assert.throws(() => addressOf(target, path), /other than the gateway's/);
  }
});

Deno.test(
  "a download takes the socket's way, follows no redirect, stops at the limit and tells no ticket",
  needs("openssl"),
  async () => {
    await using bench = new Workbench();
    const certificates = await makeCertificates(bench.folder("tls"));
    const asked = [];
    const serve = ({ url, headers }) => {
      asked.push(new URL(url).pathname);
      if (headers.get("x-edge") !== "yes") return new Response(null, { status: 403 });
      return url.includes("moved") ? Response.redirect(new URL("/elsewhere", url)) : new Response(PICTURE);
    };
    await using plain = Deno.serve(local, serve);
    await using secure = Deno.serve({ ...local, ...certificates }, serve);
    using forward = await startForwardProxy(secure.addr.port, "me:pw");
    const url = `wss://127.0.0.1:${secure.addr.port}`;
    const proxied = { url: `wss://${PROXIED_HOST}`, proxy: `http://me:pw@127.0.0.1:${forward.port}` };
    const trusts = [
      { caCerts: [Deno.readTextFileSync(certificates.caFile)] },
      { fingerprint: certificates.fingerprint.replaceAll(":", "").toLowerCase() },
    ];
    const ways = trusts.flatMap((trust) => [{ url, ...trust }, { ...proxied, ...trust }]);
    for (const way of [{ url: `ws://127.0.0.1:${plain.addr.port}` }, ...ways]) {
      const download = downloaderFor({ ...way, headers: { "x-edge": "yes" } });
      assert.deepEqual(await download(PATH, PICTURE.length, never), PICTURE);
      await assert.rejects(download(PATH, PICTURE.length - 1, never), /over the limit of 1024 KiB/);
      await assert.rejects(download("/moved", 7, never), /HTTP 302/);
    }
    assert.ok(!asked.includes("/elsewhere"));

    asked.length = 0;
    for (const untrusted of [{ url }, { url, fingerprint: "0".repeat(64) }]) {
      await assert.rejects(downloaderFor(untrusted)(PATH, 7, never), ({ message }) => !message.includes("hunter2"));
    }
    assert.deepEqual(asked, []);
  },
);
