/** What a thread's gateway can be made to look like from its desk. */
import { LaterWire } from "../../harness/later_wire.ts";
import { ATTACH } from "../../src/plugin/protocol.ts";
import type { Backend } from "./relay.ts";

export const LEASE_GRACE_MS = 25_000;

export function asLaterRelease(backend: Backend): Backend {
  return (near) => {
    const wire = new LaterWire();
    const toBridge = (text: string) => wire.toClient(JSON.parse(text)).forEach((one) => near.send(JSON.stringify(one)));
    const far = backend({ ...near, send: toBridge });
    return { ...far, send: (text) => far.send(JSON.stringify(wire.toGateway(JSON.parse(text)))) };
  };
}

/**
 * A run would wait five minutes for a killed bridge. `--reconnect-grace` would also cut short the wait for a restart.
 * `onLapse` is called for a living bridge that renews its lease too late, as one may on a busy machine.
 */
export function withShortLeases(backend: Backend, onLapse: () => void): Backend {
  /** By lease, since when no connection has held it. */
  const leftAt = new Map<string, number>();
  return (near) => {
    /** By the id of the call that attaches it. */
    const leases = new Map<string, string>();
    const toBridge = (text: string) => {
      const lease = leftAt.size > 0 ? leases.get(JSON.parse(text).id) : undefined;
      if (lease && Date.now() - (leftAt.get(lease) ?? Infinity) >= LEASE_GRACE_MS) onLapse();
      if (lease) leftAt.delete(lease);
      near.send(text);
    };
    const far = backend({ ...near, send: toBridge });
    return {
      send(text) {
        const frame = JSON.parse(text);
        if (frame.method === ATTACH) {
          frame.params.graceMs = LEASE_GRACE_MS;
          leases.set(frame.id, frame.params.leaseId);
        }
        far.send(JSON.stringify(frame));
      },
      close() {
        for (const lease of leases.values()) leftAt.getOrInsert(lease, Date.now());
        far.close();
      },
    };
  };
}
