/** The link that a user's commands make: the operator role, under this machine's identity or a handed one. */
import { join } from "../common/builtins.ts";
import { Gateway } from "./gateway.ts";
import { connectorFor } from "./link/connect.ts";
import { type Device, DeviceStore } from "./link/device_store.ts";
import { HandedDevice } from "./link/handed_identity.ts";
import { ALL_SCOPES, type GatewayTarget } from "./target.ts";

type Log = (message: string) => void;

/** It connects when it is first used. If it `isSessionScoped`, it gets the runs only of sessions that it subscribes to. */
export function operatorGateway(
  target: GatewayTarget,
  ledgerDir: string,
  log: Log,
  { device = operatorDevice(target, ledgerDir, log), isSessionScoped = false } = {},
): Gateway {
  return new Gateway(connectorFor({ target, device, scopes: ALL_SCOPES, isSessionScoped }), log);
}

export function operatorDevice({ identity }: GatewayTarget, ledgerDir: string, log: Log): Device {
  return identity ? new HandedDevice(identity) : new DeviceStore(join(ledgerDir, "device"), log);
}
