/** Windows has no SIGTERM or SIGHUP to listen for. */
const STOP_SIGNALS: Deno.Signal[] = Deno.build.os === "windows"
  ? ["SIGINT", "SIGBREAK"]
  : ["SIGINT", "SIGTERM", "SIGHUP"];

export function onStopSignal(listener: (signal: Deno.Signal) => void): void {
  for (const signal of STOP_SIGNALS) Deno.addSignalListener(signal, () => listener(signal));
}
