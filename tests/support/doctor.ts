import assert from "node:assert/strict";
import type { RunResult } from "../../harness/run.ts";

export interface Diagnosis {
  /** The names of the checks that were tried and failed. */
  failed: string[];
  /** Each check's detail, by its name. */
  details: Record<string, string>;
  /** All that was printed. */
  output: string;
}

/** Reads the result of `doctor --json`, whose exit status and `ok` must agree with its checks. */
export function diagnosisOf({ code, stdout, stderr }: RunResult): Diagnosis {
  assert.ok(stdout, stderr);
  const { ok, checks } = JSON.parse(stdout);
  const failed = checks.filter((check) => !check.ok && !check.skipped).map(({ name }) => name);
  assert.deepEqual({ ok, code }, { ok: failed.length === 0, code: failed.length === 0 ? 0 : 1 });
  const details = Object.fromEntries(checks.map(({ name, detail }) => [name, detail]));
  return { failed, details, output: stdout + stderr };
}
