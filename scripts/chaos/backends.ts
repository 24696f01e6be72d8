/** What a thread's gateway can be made to look like from its desk. */
import { LaterWire } from "../../harness/later_wire.ts";
import { ATTACH } from "../../src/plugin/protocol.ts";
import type { Backend } from "./relay.ts";

export function asLaterRelease(backend: Backend): Backend {
  return (near) => {
    const wire = new LaterWire();
    const toBridge = (text: string) => wire.toClient(JSON.parse(text)).forEach((one) => near.send(JSON.stringify(one)));
    const far = backend({ ...near, send: toBridge });
    return { ...far, send: (text) => far.send(JSON.stringify(wire.toGateway(JSON.parse(text)))) };
  };
}

/** Tells of each lease that the bridge attaches. */
export function watchingLeases(backend: Backend, onLease: (leaseId: string) => void): Backend {
  return (near) => {
    const far = backend(near);
    const send = (text: string) => {
      const { method, params } = JSON.parse(text);
      if (method === ATTACH) onLease(params.leaseId);
      far.send(text);
    };
    return { ...far, send };
  };
}
