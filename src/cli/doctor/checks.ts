/** Turns what `doctor` has found into its lines. No I/O. */
import type { SessionChoice } from "../../bridge/settings.ts";
import type { Found } from "../../bridge/threads/finding.ts";
import { type Check, failed, passed } from "../../common/checks.ts";
import { Failure, messageOf } from "../../common/errors.ts";
import { hasScope, isNewerThanTested, NEWEST_TESTED_RELEASE } from "../../gateway/dialect.ts";
import { DeviceFileError } from "../../gateway/link/device_store.ts";
import type { Hello } from "../../gateway/link/handshake.ts";
import { DialError } from "../../gateway/link/dial_error.ts";
import { RateLimited } from "../../gateway/link/rate_limited.ts";
import { refusalBehind } from "../../gateway/link/refusals.ts";
import { agentOfKey } from "../../gateway/sessions/keys.ts";
import { displayAddress, type GatewayTarget, type Scope, type Setting } from "../../gateway/target.ts";
import type { Status } from "../../plugin/protocol.ts";
import type { Grants } from "../../sandbox/grants.ts";
import { IMPORTING, type Probe } from "../../sandbox/probes.ts";

/** In the order in which a connection passes them. */
export const LINK_CHECKS = ["reachability", "tls", "credentials", "pairing", "scopes", "version"] as const;

type LinkCheck = typeof LINK_CHECKS[number];

export const skipped = (name: string): Check => ({ ...failed(name, "Not checked."), skipped: true });

const SETTING_NAMES: [Setting, string][] = [
  ["token", "token"],
  ["password", "password"],
  ["identity", "identity"],
  ["caCerts", "CA"],
  ["fingerprint", "pin"],
  ["headers", "headers"],
  ["proxy", "proxy"],
];

export function settingsCheck({ url, sources = {} }: GatewayTarget): Check {
  const origins = SETTING_NAMES.flatMap(([key, name]) => sources[key] ? [`${name} from ${sources[key]}`] : []);
  return passed("settings", `${[`${displayAddress(url)} from ${sources.url}`, ...origins].join("; ")}.`);
}

/** What each link check says once the connection has got past it. */
function progress({ url, proxy, fingerprint, caCerts, token, password }: GatewayTarget): Check[] {
  const trust = fingerprint ? "matches the pin" : `is signed by ${caCerts ? "the given CA or " : ""}a trusted root`;
  return [
    passed("reachability", `${new URL(url).host} answers${proxy ? ` through ${new URL(proxy).host}` : ""}.`),
    passed("tls", url.startsWith("wss:") ? `The certificate ${trust}.` : "Not in use on this ws:// address."),
    passed(
      "credentials",
      token || password ? `The ${token ? "token" : "password"} is accepted.` : "Accepted without a shared secret.",
    ),
  ];
}

export function connectedChecks(target: GatewayTarget, hello: Hello, deviceId: string): Check[] {
  return [
    ...progress(target),
    passed("pairing", `Device ${deviceId} is paired.`),
    scopesCheck(hello),
    versionCheck(hello.server.version),
  ];
}

export function versionCheck(version: string): Check {
  const tested = `claw-acp has been run against releases up to ${NEWEST_TESTED_RELEASE}`;
  const caveat = isNewerThanTested(version) ? ", and this one is newer: if something fails, update claw-acp" : "";
  return passed("version", `Gateway ${version}. ${tested}${caveat}.`);
}

export function refusedChecks(target: GatewayTarget, error: unknown): Check[] {
  const culprit = culpritOf(error);
  // The device's files are read before dialing, and a gateway compares protocols before it looks at any secret.
  const reached = error instanceof DeviceFileError ? "reachability" : culprit === "version" ? "credentials" : culprit;
  const cleared = progress(target).slice(0, LINK_CHECKS.indexOf(reached));
  return LINK_CHECKS.map((name, index) =>
    name === culprit ? failed(name, messageOf(error)) : cleared[index] ?? skipped(name)
  );
}

function culpritOf(error: unknown): LinkCheck {
  if (error instanceof DialError && error.at === "tls") return "tls";
  if (error instanceof DeviceFileError) return "pairing";
  if (error instanceof RateLimited) return "credentials";
  if (!(error instanceof Failure)) return "reachability";
  const { code } = refusalBehind(error)?.details ?? {};
  if (code === "PROTOCOL_MISMATCH") return "version";
  if (code === "PAIRING_REQUIRED") return "pairing";
  return error.kind === "credentials" ? "credentials" : "reachability";
}

const OPTIONAL_SCOPES: [Scope, string][] = [
  ["operator.approvals", "approvals are answered elsewhere"],
  ["operator.questions", "the agent's questions are answered elsewhere"],
  ["operator.admin", "tools run in the agent's workspace, and some options cannot be set"],
];

function scopesCheck(hello: Hello): Check {
  const held = `Granted: ${hello.auth.scopes.join(", ") || "none"}.`;
  if (!hasScope(hello, "operator.write")) {
    return failed("scopes", `${held} A prompt needs operator.write. Ask for it with --scopes read,write,approvals.`);
  }
  const losses = OPTIONAL_SCOPES.filter(([scope]) => !hasScope(hello, scope));
  return passed("scopes", [held, ...losses.map(([scope, loss]) => `Without ${scope}, ${loss}.`)].join(" "));
}

/** `fault` is why it cannot lend tools, which matters only to settings that lend some. */
export function pluginCheck(found: Status | undefined, fault: Failure | undefined, isNeeded: boolean): Check {
  const works = (hook: boolean) => hook ? "works" : "does not work";
  const state = !found ? "Not installed." : `From claw-acp ${found.version}, build ${found.build}. ` +
    `Choosing a run's tools ${works(found.hooks.prompt)}. ` +
    `Keeping a call alive beyond 15 minutes ${works(found.hooks.longCalls)}.`;
  if (!fault) return passed("plugin", state);
  if (isNeeded) return failed("plugin", found ? `${state} ${fault.message}` : fault.message);
  return passed("plugin", `${state} Only --local, --editor-tools and --mcp need it. ${fault.remedy}`);
}

export function sessionCheck({ key, label, reset }: SessionChoice, { thread, row }: Found): Check {
  if (!key && !label) {
    return passed("session", `Each new thread gets its own session of the agent "${agentOfKey(thread.key)}".`);
  }
  const state = !row ? "does not exist yet" : reset ? "each of them clears first" : "exists";
  return passed("session", `New threads use ${thread.key}, which ${state}.`);
}

const UNCHECKED_IMPORTS = "Not stopped: code that runs in the worker can read any of your files with import(), " +
  "which Deno does not check in a compiled executable. Use a container if that matters.";

/** A gap that every compiled executable has is stated, and fails no check, since no setting would mend it. */
export function sandboxCheck(grants: Grants, probes: Probe[], compiled: boolean): Check {
  const list = (chosen: Probe[]) => chosen.map(({ what }) => what).join(", ");
  const leaks = probes.filter(({ granted, denied }) => !granted && !denied);
  if (leaks.some(({ what }) => !compiled || what !== IMPORTING)) {
    return failed(
      "sandbox",
      `The runtime did not stop: ${
        list(leaks)
      }. Give a --ledger-dir that holds nothing else, and use a released build.`,
    );
  }
  const listed = (scope: string[] | true = []) => scope === true ? [] : scope;
  const written = listed(grants.write);
  const onlyRead = listed(grants.read).filter((path) => !written.includes(path));
  const allowed = [...listed(grants.net), ...written, ...onlyRead.map((path) => `${path} (read only)`)];
  const open = probes.filter(({ granted, denied }) => granted && !denied);
  const sentences = [
    open.length > 0 && `Wider than usual, open to: ${list(open)}.`,
    grants.subprocesses && "A subprocess is not confined.",
    allowed.length > 0 && `Allowed: ${allowed.join(", ")}.`,
    `Tried and denied: ${list(probes.filter(({ denied }) => denied))}.`,
    leaks.length > 0 && UNCHECKED_IMPORTS,
  ];
  return passed("sandbox", sentences.filter(Boolean).join(" "));
}
