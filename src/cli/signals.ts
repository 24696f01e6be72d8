/** On Windows, SIGHUP is the console closing. Unheard, it would leave the children of our children running. */
export function stopSignals(os: typeof Deno.build.os): Deno.Signal[] {
  return ["SIGINT", "SIGTERM", "SIGHUP", ...os === "windows" ? ["SIGBREAK" as const] : []];
}

export function onStopSignal(listener: (signal: Deno.Signal) => void): void {
  for (const signal of stopSignals(Deno.build.os)) Deno.addSignalListener(signal, () => listener(signal));
}
