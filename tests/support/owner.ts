import { connectorFor } from "../../src/gateway/link/connect.ts";
import { DeviceStore } from "../../src/gateway/link/device_store.ts";
import type { Gateway } from "../../harness/gateway.ts";
import type { Workbench } from "../../harness/workbench.ts";

/** One call from an admin's client that is not a bridge. */
export async function callAsOwner({ url, token }: Gateway, bench: Workbench, method: string, params: object) {
  const connect = connectorFor({
    target: { url, token },
    scopes: ["operator.admin"],
    device: new DeviceStore(`${bench.root}/owner`, console.error),
  });
  const { connection } = await connect(() => {}, new AbortController().signal);
  return await connection.request(method, params).finally(() => connection.close("done"));
}
