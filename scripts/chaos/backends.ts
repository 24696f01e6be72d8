/** What a thread's gateway can be made to look like from its desk. */
import { LaterWire } from "../../harness/later_wire.ts";
import { ATTACH } from "../../src/plugin/protocol.ts";
import type { Backend } from "./relay.ts";

/** Longer than any of the faults keeps a living bridge away. */
const LEASE_GRACE_MS = 25_000;

export function asLaterRelease(backend: Backend): Backend {
  return (near) => {
    const wire = new LaterWire();
    const toBridge = (text: string) => wire.toClient(JSON.parse(text)).forEach((one) => near.send(JSON.stringify(one)));
    const far = backend({ ...near, send: toBridge });
    return { ...far, send: (text) => far.send(JSON.stringify(wire.toGateway(JSON.parse(text)))) };
  };
}

/** A run would wait five minutes for a killed bridge. `--reconnect-grace` would also cut short the wait for a restart. */
export function withShortLeases(backend: Backend): Backend {
  return (near) => {
    const far = backend(near);
    const send = (text: string) => {
      const frame = JSON.parse(text);
      if (frame.method === ATTACH) frame.params.graceMs = LEASE_GRACE_MS;
      far.send(JSON.stringify(frame));
    };
    return { ...far, send };
  };
}
