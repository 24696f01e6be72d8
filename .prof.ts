import { Scenario } from "/tmp/wt/me/tests/simulation/scenario.ts";
import { inVirtualTime } from "/tmp/wt/me/tests/simulation/virtual_time.ts";
Error.stackTraceLimit = 0;
const t = performance.now();
for (let s = 1; s <= 300; s++) await inVirtualTime(s, (f) => new Scenario(s, f, () => {}).play());
console.log((performance.now() - t) / 300);
Deno.exit(0);
