import type { AgentsConfig } from "../config.ts";
import type { AcpRuntime } from "../runtime/runtime.ts";
import type { Store } from "./store.ts";

/** The shared dependencies of the control plane. */
export interface PlaneContext {
  store: Store;
  runtime: AcpRuntime;
  config: AgentsConfig;
  log(message: string): void;
}
