import type { Gateway } from "../../gateway/gateway.ts";
import type { AgentsConfig } from "../config.ts";
import type { Plane } from "../plane/plane.ts";
import type { Checkpoints } from "./checkpoints.ts";

/** What each part of the chat side works with. */
export interface Parts {
  plane: Plane;
  gateway: Gateway;
  checkpoints: Checkpoints;
  config: AgentsConfig;
  log(message: string): void;
}
