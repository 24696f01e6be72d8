/** The link that a user's commands make: the operator role, under this machine's identity or a handed one. */
import { join } from "node:path";
import { VERSION } from "../common/version.ts";
import { Gateway } from "./gateway.ts";
import { connectorFor } from "./link/connect.ts";
import { type Device, DeviceStore } from "./link/device_store.ts";
import { HandedDevice } from "./link/handed_identity.ts";
import { operatorRole } from "./link/handshake.ts";
import { ALL_SCOPES, type GatewayTarget } from "./target.ts";

type Log = (message: string) => void;

/** It connects when it is first used. */
export function operatorGateway(
  target: GatewayTarget,
  ledgerDir: string,
  log: Log,
  device: Device = operatorDevice(target, ledgerDir, log),
): Gateway {
  return new Gateway(connectorFor({ target, device, role: operatorRole(VERSION, ALL_SCOPES) }), log);
}

export function operatorDevice({ identity }: GatewayTarget, ledgerDir: string, log: Log): Device {
  return identity ? new HandedDevice(identity) : new DeviceStore(join(ledgerDir, "device"), log);
}
