/** Runs `doctor`'s checks, in a worker with the very grants that the bridge would have. */
import { openGatewayLink } from "../../bridge/gateway_link.ts";
import { startServices } from "../../bridge/services.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { newThread } from "../../bridge/threads/finding.ts";
import { type Check, failed, runCheck } from "../../common/checks.ts";
import { maskSecrets } from "../../common/errors.ts";
import { deviceIdOf } from "../../gateway/link/identity.ts";
import { operatorDevice, operatorGateway } from "../../gateway/operator.ts";
import { faultOf, readStatus } from "../../gateway/plugin/status.ts";
import { secretsOf } from "../../gateway/target.ts";
import { ledgerForCommand } from "../../ledger/ledger_file.ts";
import { ledgerPath } from "../../ledger/schema.ts";
import type { Grants } from "../../sandbox/grants.ts";
import { probeSandbox } from "../../sandbox/probes.ts";
import {
  connectedChecks,
  LINK_CHECKS,
  pluginCheck,
  refusedChecks,
  sandboxCheck,
  sessionCheck,
  settingsCheck,
  skipped,
} from "../doctor/checks.ts";
import { logFor } from "../../terminal/log.ts";
import { inertJson, oneLine } from "../../terminal/inert.ts";
import { serveAsWorker } from "../worker.ts";

export interface DoctorJob {
  /** The bridge's settings, or why there are none. */
  subject: { settings: BridgeSettings; ledgerSource: string } | { fault: string };
  grants: Grants;
  /** What the sandbox's probes aim at. */
  outside: string;
  runtime: string;
  json: boolean;
}

export async function run({ subject, grants, outside, runtime, json }: DoctorJob): Promise<number> {
  const checks = "fault" in subject
    ? [failed("settings", subject.fault), ...[...LINK_CHECKS, "plugin", "session", "ledger"].map(skipped)]
    : [
      settingsCheck(subject.settings.target),
      ...await gatewayChecks(subject.settings),
      await runCheck("ledger", () => checkLedger(subject.settings.ledgerDir, subject.ledgerSource)),
    ];
  checks.push(sandboxCheck(grants, await probeSandbox(grants, outside, runtime), Deno.build.standalone));
  const ok = checks.every((check) => check.ok);
  console.log("%s", json ? inertJson({ ok, checks }, 2) : checks.map(lineOf).join("\n"));
  return ok ? 0 : 1;
}

function lineOf({ name, ok, skipped, detail }: Check): string {
  return `${ok ? "ok  " : skipped ? "skip" : "FAIL"}  ${name.padEnd(12)}  ${oneLine(detail)}`;
}

async function gatewayChecks(settings: BridgeSettings): Promise<Check[]> {
  const checks = await linkChecks(settings);
  const isLinked = checks.every(({ name, ok }) => ok || name === "plugin");
  checks.push(isLinked ? await newThreadCheck(settings) : skipped("session"));
  const secrets = secretsOf(settings.target);
  return checks.map((check) => check.ok ? check : { ...check, detail: maskSecrets(check.detail, secrets) });
}

async function linkChecks({ target, ledgerDir, verbose, lending }: BridgeSettings): Promise<Check[]> {
  const log = logFor(target, { silent: !verbose });
  const device = operatorDevice(target, ledgerDir, log);
  const gateway = operatorGateway(target, ledgerDir, log, { device });
  try {
    const link = connectedChecks(target, await gateway.ready(), deviceIdOf(await device.key()));
    if (!link.every(({ ok }) => ok)) return [...link, skipped("plugin")];
    const plugin = await runCheck("plugin", async () => {
      const found = await readStatus(gateway);
      return pluginCheck(found, await faultOf(gateway, found), lending !== undefined);
    });
    return [...link, plugin];
  } catch (error) {
    return [...refusedChecks(target, error), skipped("plugin")];
  } finally {
    gateway.close();
  }
}

/** `newThread` only looks: it is opening the thread that would create or reset a session. */
function newThreadCheck(settings: BridgeSettings): Promise<Check> {
  const { session, home } = settings;
  const services = startServices(settings, openGatewayLink(settings), () => {}); // The ledger has a check of its own.
  return runCheck("session", async () => sessionCheck(session, await newThread(services, home, session)))
    .finally(() => services.gateway.close());
}

function checkLedger(directory: string, source: string): string | Check {
  const path = ledgerPath(directory);
  using ledger = ledgerForCommand(directory);
  const mayStartAnew = false;
  const integrity = ledger.use((db) => {
    db.transaction(() => {}); // Taking the write lock shows that the file can be written.
    return db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
  }, mayStartAnew);
  if (integrity === "ok") return `${path}, from ${source}, is sound and writable.`;
  return failed("ledger", `${path} is damaged. Move it away: old threads then load from the gateway.`);
}

serveAsWorker(run);
