/** Which forward proxy, if any, leads to a gateway. */
import { BlockList, isIP } from "node:net";
import { Failure } from "../common/errors.ts";
import { bareHost } from "../gateway/target.ts";
import { hasPlainHost } from "./address.ts";
import type { Sourced } from "./files.ts";

/** `proxy` is what the variable for the gateway's scheme holds, and `exceptions` is NO_PROXY. */
export function proxyFor(url: URL, proxy: Sourced, exceptions = ""): Sourced | undefined {
  if (exceptions.toLowerCase().split(/[\s,]+/).some((entry) => entry && covers(entry, url))) return undefined;
  const address = URL.parse(proxy.value.includes("://") ? proxy.value : `http://${proxy.value}`);
  if (address && /^https?:$/.test(address.protocol) && hasPlainHost(address)) return { ...proxy, value: address.href };
  throw new Failure(
    "usage",
    `${proxy.source} is not the address of an HTTP proxy.`,
    `Write it as http://host:port, or add ${url.hostname} to NO_PROXY.`,
  );
}

function covers(entry: string, url: URL): boolean {
  const host = bareHost(url).replace(/\.$/, "");
  if (entry === "*" || entry === host) return true;
  if (entry.includes("/")) return inSubnet(host, entry);
  const [, name = "", port] = entry.match(/^\[?(?:\*?\.)?(.*?)\.?\]?(?::(\d+))?$/) ?? [];
  if (port && port !== (url.port || (url.protocol === "wss:" ? "443" : "80"))) return false;
  return host === name || (!isIP(host) && host.endsWith(`.${name}`));
}

function inSubnet(host: string, subnet: string): boolean {
  const [network = "", bits = ""] = subnet.split("/");
  const version = isIP(host);
  const [family, width] = version === 4 ? ["ipv4", 32] as const : ["ipv6", 128] as const;
  if (!version || version !== isIP(network) || !/^\d+$/.test(bits) || Number(bits) > width) return false;
  const list = new BlockList();
  list.addSubnet(network, Number(bits), family);
  return list.check(host, family);
}
