/** An npm registry on loopback that has at most the plugin's package. */
import assert from "node:assert/strict";
import { createHash } from "node:crypto";
import { freePort } from "../../harness/free_port.ts";
import { VERSION } from "../../src/common/version.ts";
import { PACKAGE_NAME } from "../../src/plugin/manifest.ts";

/** For a gateway's environment, so that it asks no other registry. npm would retry a bad download for minutes. */
export function ownRegistry(): Record<string, string> {
  const registry = `http://127.0.0.1:${freePort()}/`;
  return { npm_config_registry: registry, npm_config_update_notifier: "false", npm_config_fetch_retries: "0" };
}

export const integrityOf = (bytes) => `sha512-${createHash("sha512").update(bytes).digest("base64")}`;

export function serveRegistry({ env }) {
  assert.ok(env.npm_config_registry, "Start the gateway with ownRegistry().");
  const { hostname, port, origin } = new URL(env.npm_config_registry);
  let published, downloads = 0;
  const server = Deno.serve({ hostname, port: Number(port), onListen() {} }, ({ url }) => {
    const { pathname } = new URL(url);
    const headers = { "cache-control": "no-store" };
    if (published && pathname === "/package.tgz") return (downloads++, new Response(published.bytes, { headers }));
    if (!published || pathname !== `/${PACKAGE_NAME}`) return Response.json({}, { status: 404 });
    const dist = { tarball: `${origin}/package.tgz`, integrity: published.integrity };
    const versions = { [VERSION]: { name: PACKAGE_NAME, version: VERSION, dist } };
    return Response.json({ name: PACKAGE_NAME, "dist-tags": { latest: VERSION }, versions }, { headers });
  });
  return {
    publish: (bytes, integrity = integrityOf(bytes)) => void (published = { bytes, integrity }),
    downloads: () => downloads,
    [Symbol.asyncDispose]: () => server.shutdown(),
  };
}
