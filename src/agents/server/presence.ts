/** Keeps trying to reach the gateway, and logs each change once. */
import type { Gateway } from "../../gateway/gateway.ts";

/** The link itself gives up when it is refused, but someone may yet approve this device. */
const RETRY_REFUSED_MS = 30_000;

export function stayConnected(gateway: Gateway, log: (message: string) => void): Disposable {
  let said = "";
  let retry: ReturnType<typeof setTimeout> | undefined;
  const say = (news: string) => news === said || log(said = news);
  const connect = () => void gateway.ready().catch(() => {});
  const listening = gateway.listen({
    onOnline: ({ server }) => say(`Connected to gateway ${server.version}.`),
    onOffline({ kind, message }) {
      say(message);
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
