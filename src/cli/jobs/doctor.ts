/** Runs `doctor`'s checks, in a worker with the very grants that the bridge would have. */
import type { BridgeSettings } from "../../bridge/settings.ts";
import { maskSecrets, messageOf } from "../../errors.ts";
import { deviceIdOf } from "../../gateway/link/identity.ts";
import { operatorDevice, operatorGateway } from "../../gateway/operator.ts";
import { secretsOf } from "../../gateway/target.ts";
import { ledgerForCommand } from "../../ledger/ledger_file.ts";
import { ledgerPath } from "../../ledger/schema.ts";
import type { Grants } from "../../sandbox/grants.ts";
import { probeSandbox } from "../../sandbox/probes.ts";
import {
  type Check,
  connectedChecks,
  failed,
  LINK_CHECKS,
  passed,
  refusedChecks,
  sandboxCheck,
  settingsCheck,
  skipped,
} from "../doctor/checks.ts";
import { logFor } from "../output/log.ts";
import { inertJson, oneLine } from "../output/terminal.ts";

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
    ? [failed("settings", subject.fault), ...[...LINK_CHECKS, "ledger"].map(skipped)]
    : [
      settingsCheck(subject.settings.target),
      ...await linkChecks(subject.settings),
      ledgerCheck(subject.settings.ledgerDir, subject.ledgerSource),
    ];
  checks.push(sandboxCheck(grants, await probeSandbox(grants, outside, runtime)));
  const ok = checks.every((check) => check.ok);
  console.log("%s", json ? inertJson({ ok, checks }, 2) : checks.map(lineOf).join("\n"));
  return ok ? 0 : 1;
}

function lineOf({ name, ok, skipped, detail }: Check): string {
  return `${ok ? "ok  " : skipped ? "skip" : "FAIL"}  ${name.padEnd(12)}  ${oneLine(detail)}`;
}

async function linkChecks({ target, ledgerDir, verbose }: BridgeSettings): Promise<Check[]> {
  const mask = (text: string) => maskSecrets(text, secretsOf(target));
  const log = logFor(target, { silent: !verbose });
  const device = operatorDevice(target, ledgerDir, log);
  const gateway = operatorGateway(target, ledgerDir, log, device);
  try {
    return connectedChecks(target, await gateway.ready(), await deviceIdOf(await device.key()));
  } catch (error) {
    return refusedChecks(target, error).map((check) => ({ ...check, detail: mask(check.detail) }));
  } finally {
    gateway.close();
  }
}

function ledgerCheck(directory: string, source: string): Check {
  const path = ledgerPath(directory);
  try {
    using ledger = ledgerForCommand(directory);
    const mayStartAnew = false;
    const verdict = ledger.use((db) => {
      db.transaction(() => {}); // Taking the write lock shows that the file can be written.
      return db.get<{ quick_check: string }>("PRAGMA quick_check(1)")?.quick_check;
    }, mayStartAnew);
    if (verdict === "ok") return passed("ledger", `${path}, from ${source}, is sound and writable.`);
    return failed("ledger", `${path} is damaged. Move it away: old threads then load from the gateway.`);
  } catch (error) {
    return failed("ledger", messageOf(error));
  }
}
