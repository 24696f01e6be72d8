/** Opens one authenticated connection: dial, challenge, signed `connect`, hello. */
import { Failure } from "../../errors.ts";
import { Connection } from "./connection.ts";
import type { Device } from "./device_store.ts";
import { dialerFor } from "./dial.ts";
import { type EventFrame, Refusal } from "./frames.ts";
import { challenge, connectFailure, connectParams, type Hello, hello, type Role } from "./handshake.ts";
import { displayAddress, gatewayId, type GatewayTarget, secretsOf } from "../target.ts";

const HANDSHAKE_DEADLINE_MS = 10_000;

export interface Peer {
  target: GatewayTarget;
  role: Role;
  device: Device;
}

export interface Greeted {
  connection: Connection;
  hello: Hello;
}

export type Connect = (onEvent: (frame: EventFrame) => void, signal: AbortSignal) => Promise<Greeted>;

export function connectorFor({ target, role, device }: Peer): Connect {
  const address = displayAddress(target.url);
  const gateway = gatewayId(target.url);

  return async (onEvent, signal) => {
    const [key, known, dial] = await Promise.all([device.key(), device.pairing(gateway), dialerFor(target)]);
    signal.throwIfAborted();
    const challenged = Promise.withResolvers<unknown>();
    const connection = new Connection({
      address,
      secrets: [...secretsOf(target), known?.token ?? ""],
      dial,
      onEvent: (frame) => frame.event === "connect.challenge" ? challenged.resolve(frame.payload) : onEvent(frame),
    });
    const hangUp = () => connection.close("claw-acp is closing");
    signal.addEventListener("abort", hangUp);
    connection.closed.then((failure) => {
      signal.removeEventListener("abort", hangUp);
      challenged.reject(failure);
    });
    const timer = setTimeout(() => connection.close("it did not answer in time"), HANDSHAKE_DEADLINE_MS);
    try {
      const { token, password } = target;
      const auth = token || password ? { token, password } : { deviceToken: known?.token };
      // Asking a gateway for more than it has granted would put a request before its owner on every start.
      const scopes = known?.scopes.length ? known.scopes : role.scopes;
      const params = await connectParams(challenge.parse(await challenged.promise), { ...role, scopes }, auth, key);
      const greeting = hello.parse(await connection.request("connect", params));
      connection.maxPayload = greeting.policy.maxPayload;
      const granted = { gateway, token: greeting.auth.deviceToken ?? known?.token, scopes: greeting.auth.scopes };
      if (JSON.stringify(granted) !== JSON.stringify(known)) await device.remember(granted);
      return { connection, hello: greeting };
    } catch (error) {
      connection.close("the handshake failed");
      if (error instanceof Refusal) throw connectFailure(error, address);
      if (error instanceof Failure) throw error;
      throw new Failure("unreachable", `${address} does not answer as an OpenClaw Gateway does.`, "Check --url.");
    } finally {
      clearTimeout(timer);
    }
  };
}
