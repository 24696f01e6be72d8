/** What a gateway that is elsewhere is asked to install, and what its refusals mean. No I/O. */
import { Failure } from "../../common/errors.ts";
import { VERSION } from "../../common/version.ts";
import { PACKAGE_NAME, type PluginBundle } from "../../plugin/manifest.ts";
import { PLUGIN_ID } from "../../plugin/protocol.ts";
import type { GatewayRpcError } from "../link/frames.ts";

export const SPEC = `${PACKAGE_NAME}@${VERSION}`;
export const BY_SCRIPT = 'Run "claw-acp plugin script | ssh HOST sh".';
export const IF_HERE = "If it runs on this machine, run this as its user, with its --profile or OPENCLAW_STATE_DIR.";

/** Whoever holds the package's name chooses its bytes, so only the digest makes them ours. */
export function packageRequest({ integrity }: PluginBundle): object {
  const expected = { expectedPluginId: PLUGIN_ID, expectedIntegrity: integrity };
  return { source: "npm", spec: SPEC, pin: true, mode: "update", ...expected };
}

const BY_POLICY = /install policy|blocked by policy|install requires approval/i;

/** Each of these comes before the gateway has changed anything. The first that fits counts. */
const CAUSES: [RegExp, string][] = [
  [/^invalid plugins\.install params|^unknown method/, "This release of the gateway takes no plugin from npm"],
  [/^Package not found on npm/, `The gateway's npm registry does not have ${SPEC}`],
  [
    /integrity (drift|missing)|EINTEGRITY|with integrity/,
    `The ${SPEC} in the gateway's npm registry is not the plugin that this claw-acp was built with`,
  ],
];

export const isByPolicy = ({ error }: GatewayRpcError): boolean => BY_POLICY.test(error.message);

/** A policy's warning is for the gateway's owner to weigh, so it ends the attempt as a block does. */
export function stoppedByPolicy({ reason }: GatewayRpcError): Failure {
  const cause = "The gateway's security.installPolicy did not let the plugin in, so nothing was changed.";
  return new Failure("invalid", `${cause} ${reason}`, `If you own the gateway and trust the plugin: ${BY_SCRIPT}`);
}

export function packageRefused(refusal: GatewayRpcError): Failure {
  if (isByPolicy(refusal)) return stoppedByPolicy(refusal);
  const [, cause] = CAUSES.find(([words]) => words.test(refusal.error.message)) ?? [];
  const reason = cause ? `${cause}, so nothing was changed.` : refusal.reason;
  return new Failure("invalid", reason, `${BY_SCRIPT} ${IF_HERE}`);
}
