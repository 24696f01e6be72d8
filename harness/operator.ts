/** Speaks to a real gateway as its owner would, with no bridge between. */
import { join } from "node:path";
import { connectorFor } from "../src/gateway/link/connect.ts";
import type { Connection } from "../src/gateway/link/connection.ts";
import { DeviceStore } from "../src/gateway/link/device_store.ts";
import type { EventFrame } from "../src/gateway/link/frames.ts";
import { ALL_SCOPES } from "../src/gateway/target.ts";
import type { Gateway } from "./gateway.ts";

export async function connectAsOwner(
  { url, token, home }: Gateway,
  onEvent: (frame: EventFrame) => void = () => {},
): Promise<Connection> {
  const device = new DeviceStore(join(home, "owner"), console.error);
  const connect = connectorFor({ target: { url, token }, scopes: ALL_SCOPES, device });
  return (await connect(onEvent, new AbortController().signal)).connection;
}

export async function callAsOwner(gateway: Gateway, method: string, params: object): Promise<unknown> {
  const connection = await connectAsOwner(gateway);
  return await connection.request(method, params).finally(() => connection.close("done"));
}
