export interface Tally {
  passed: number;
  failed: number;
}

const TEST_CASE = /<testcase name="([^"]*)" classname="([^"]*)"[^>]*?(?:\/>|>(.*?)<\/testcase>)/gs;
const FAILED_THROUGH_STEPS = /<failure message="\d+ test steps? failed"/;

/** Counts the results in `deno test`'s JUnit report. A test with steps counts only for a failure of its own. */
export function tallyJunit(xml: string): Tally {
  const cases = [...xml.matchAll(TEST_CASE)].map(([, name, file, body = ""]) => ({ path: `${file}: ${name}`, body }));
  const tally = { passed: 0, failed: 0 };
  for (const { path, body } of cases) {
    if (body.includes("<skipped") || FAILED_THROUGH_STEPS.test(body)) continue;
    if (/<(failure|error)\b/.test(body)) tally.failed++;
    else if (!cases.some((other) => other.path.startsWith(`${path} &gt; `))) tally.passed++;
  }
  return tally;
}
