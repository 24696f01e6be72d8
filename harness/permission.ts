import type * as acp from "@agentclientprotocol/sdk/unstable";

/** A `session/request_permission` handler that picks the option of that kind, which must be on offer. */
export function choose(kind: acp.PermissionOptionKind) {
  return ({ options }: acp.RequestPermissionRequest): acp.RequestPermissionResponse => {
    const option = options.find((offered) => offered.kind === kind);
    if (!option) throw new Error(`The agent offered no ${kind} option: ${JSON.stringify(options)}`);
    return { outcome: { outcome: "selected", optionId: option.optionId } };
  };
}
