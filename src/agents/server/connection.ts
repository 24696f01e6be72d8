/** Keeps trying to reach the gateway, and logs when it comes, and why it is away. */
import type { Gateway } from "../../gateway/gateway.ts";

/** The link itself gives up when it is refused, but someone may yet approve this device. */
const RETRY_REFUSED_MS = 30_000;

export function stayConnected(gateway: Gateway, log: (message: string) => void): Disposable {
  let lastFault: string | undefined;
  let retry: ReturnType<typeof setTimeout> | undefined;
  const connect = () => void gateway.ready().catch(() => {});
  const listening = gateway.listen({
    onOnline({ server }) {
      lastFault = undefined;
      log(`Connected to gateway ${server.version}.`);
    },
    onOffline({ kind, reason, message }) {
      if (reason !== lastFault) log(`${message} The server keeps trying.`);
      lastFault = reason;
      clearTimeout(retry);
      if (kind === "credentials") retry = setTimeout(connect, RETRY_REFUSED_MS);
    },
  });
  connect();
  return {
    [Symbol.dispose]() {
      listening[Symbol.dispose]();
      clearTimeout(retry);
    },
  };
}
