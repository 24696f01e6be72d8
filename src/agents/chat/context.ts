import type { Gateway } from "../../gateway/gateway.ts";
import type { AgentsConfig } from "../config/config.ts";
import type { Plane } from "../plane/plane.ts";
import type { Checkpoints } from "./checkpoints.ts";

/** The shared dependencies of the chat side. */
export interface ChatContext {
  plane: Plane;
  gateway: Gateway;
  checkpoints: Checkpoints;
  config: AgentsConfig;
  log(message: string): void;
}
