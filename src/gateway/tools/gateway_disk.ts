/** A call on the disk of a gateway that is elsewhere must not pass for one in the user's project. */
import type { ToolCall } from "../../turn/events.ts";
import type { UserRequest } from "../turns/approvals.ts";

const DISK_TOOLS = ["read", "write", "edit", "apply_patch", "exec", "bash", "process", "ls", "grep", "find"];

export const titleOnGateway = (title: string): string => `On the gateway: ${title}`;

export function onGatewayDisk(call: ToolCall): ToolCall {
  if (!DISK_TOOLS.includes(call.name)) return call;
  const { locations: _, command, ...rest } = call;
  return {
    ...rest,
    ...command && { command: { line: command.line } },
    title: titleOnGateway(call.title),
    onGateway: true,
  };
}

/** A request to run a command takes the place of its call's title, so it has to say the same. */
export function whereItRuns(request: UserRequest, { areApart }: { areApart?: boolean }): UserRequest {
  if (!areApart || request.is !== "approval" || request.command === undefined || request.host === "node") {
    return request;
  }
  return { ...request, onGateway: true };
}
