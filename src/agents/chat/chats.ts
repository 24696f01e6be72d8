/** The chat side of `agents serve`: the tools, bound conversations, and delivery. */
import { Failure } from "../../errors.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import type { GatewayTarget } from "../../gateway/target.ts";
import type { AgentsConfig } from "../config.ts";
import type { Plane } from "../plane/plane.ts";

export interface ChatParts {
  plane: Plane;
  gateway: Gateway;
  target: GatewayTarget;
  directory: string;
  config: AgentsConfig;
  configureGateway: boolean;
  log(message: string): void;
}

export interface Bound {
  sessionId: string;
  conversation: string;
}

const unbuilt = () => new Failure("failed", "This build cannot reach chats.");

export class Chats {
  constructor(private readonly parts: ChatParts) {}

  start(): void {
    this.parts.log(unbuilt().message);
  }

  bind(_key: string, _session: string, _conversation: string): Promise<Bound> {
    return Promise.reject(unbuilt());
  }

  unbind(_key: string, _conversationOrSession: string): Promise<Bound> {
    return Promise.reject(unbuilt());
  }

  checks(): Promise<{ name: string; ok: boolean; detail: string }[]> {
    return Promise.resolve([{ name: "chats", ok: false, detail: unbuilt().message }]);
  }

  close(): Promise<void> {
    return Promise.resolve();
  }
}
