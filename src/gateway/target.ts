/** Which gateway to reach, and how. Plain data: the main thread works it out and hands it to the worker. */

export const ALL_SCOPES = [
  "operator.read",
  "operator.write",
  "operator.admin",
  "operator.approvals",
  "operator.questions",
] as const;

export type Scope = typeof ALL_SCOPES[number];

export interface GatewayTarget {
  /** A `ws:` or `wss:` address. */
  url: string;
  token?: string;
  password?: string;
}

export function isLoopback(hostname: string): boolean {
  return hostname === "localhost" || hostname === "[::1]" || /^127(\.\d+){3}$/.test(hostname);
}

/** The address without a user or a query, either of which may hold a secret. */
export function displayAddress(address: string): string {
  const url = new URL(address);
  return `${url.protocol}//${url.host}${url.pathname.replace(/\/+$/, "")}`;
}

/** The name under which a gateway's threads and device token are stored. All names of loopback are one host. */
export function gatewayId(address: string): string {
  const url = new URL(address);
  if (url.hostname === "localhost" || url.hostname === "[::1]") url.hostname = "127.0.0.1";
  return displayAddress(url.href);
}

export function secretsOf(target: GatewayTarget): string[] {
  return [target.token, target.password].filter((secret) => secret !== undefined);
}
