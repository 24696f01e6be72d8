/** Opens one authenticated connection: dial, challenge, signed `connect`, hello. */
import { Failure } from "../../common/errors.ts";
import { Connection } from "./connection.ts";
import type { Device, Pairing } from "./device_store.ts";
import { dialerFor } from "./dial.ts";
import { type EventFrame, GatewayRpcError } from "./frames.ts";
import {
  challenge,
  connectFailure,
  connectParams,
  type Hello,
  hello,
  scopesInForce,
  type Wishes,
} from "./handshake.ts";
import { refusalBehind } from "./refusals.ts";
import { withRotation } from "./secret_rotation.ts";
import { displayAddress, gatewayId, type GatewayTarget, secretsOf } from "../target.ts";

const HANDSHAKE_DEADLINE_MS = 10_000;

export interface Peer extends Wishes {
  target: GatewayTarget;
  device: Device;
}

export interface Established {
  connection: Connection;
  hello: Hello;
}

/** `onHandshake` is called once the signed `connect` is on its way. */
export type Connect = (
  onEvent: (frame: EventFrame) => void,
  signal: AbortSignal,
  onHandshake?: () => void,
) => Promise<Established>;

export function connectorFor(peer: Peer): Connect {
  const { target, device } = peer;
  const gateway = gatewayId(target.url);
  const chosen = target.scopes;

  const connect: Connect = async (onEvent, signal, onHandshake) => {
    const known = device.pairing(gateway);
    const ask = (scopes: readonly string[]) => greet({ ...peer, scopes }, known, onEvent, signal, onHandshake);
    // Asking a gateway for more than it has granted would put a request before its owner on every start.
    const usual = known?.scopes.length ? known.scopes : peer.scopes;
    const established = await ask(chosen ?? usual).catch((error) => {
      const approved = approvedScopesIn(error);
      if (chosen || !approved?.length) throw error;
      return ask(approved);
    });
    const { deviceToken = known?.token, scopes } = established.hello.auth;
    // One start with fewer scopes must not narrow the next.
    const held = chosen ? [...new Set([...known?.scopes ?? [], ...scopes])] : scopes;
    const granted = { gateway, token: deviceToken, scopes: held };
    if (JSON.stringify(granted) !== JSON.stringify(known)) device.remember(granted);
    return established;
  };
  return withRotation(target, connect);
}

/** What a paired device does hold, when it was refused only for asking for more. */
function approvedScopesIn(error: unknown): string[] | undefined {
  const details = refusalBehind(error)?.details;
  return details?.reason === "scope-upgrade" ? details.approvedScopes : undefined;
}

async function greet(
  { target, device, ...wishes }: Peer,
  known: Pairing | undefined,
  onEvent: (frame: EventFrame) => void,
  signal: AbortSignal,
  onHandshake?: () => void,
): Promise<Established> {
  const address = displayAddress(target.url);
  const [key, dial] = await Promise.all([device.key(), dialerFor(target)]);
  signal.throwIfAborted();
  const challenged = Promise.withResolvers<unknown>();
  const connection = new Connection({
    address,
    secrets: [...secretsOf(target), known?.token ?? ""],
    // A fault on the way there has its own remedy, which wins over the one for a gateway that is down.
    dial: (listener) => dial(listener, challenged.reject),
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
    const params = await connectParams(challenge.parse(await challenged.promise), wishes, auth, key);
    const reply = connection.request("connect", params);
    onHandshake?.();
    const greeting = hello.parse(await reply);
    greeting.auth.scopes = scopesInForce(wishes.scopes, greeting.auth.scopes);
    connection.maxPayload = greeting.policy.maxPayload;
    return { connection, hello: greeting };
  } catch (error) {
    connection.close("the handshake failed");
    if (error instanceof GatewayRpcError) throw connectFailure(error, address);
    if (error instanceof Failure) throw error;
    throw new Failure("unreachable", `${address} does not answer as an OpenClaw Gateway does.`, "Check --url.");
  } finally {
    clearTimeout(timer);
  }
}
