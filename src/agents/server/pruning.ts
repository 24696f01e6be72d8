import { messageOf } from "../../common/errors.ts";
import type { Attendance } from "../desk/attendance.ts";
import type { Retention } from "../plane/retention.ts";

const PRUNE_MS = 60_000;

/** States the rule at once, applies it from a minute later on, and logs all that it deletes. */
export function keepPruning(retention: Retention, attendance: Attendance, log: (message: string) => void): Disposable {
  log(retention.describe());
  const timer = setInterval(() => {
    try {
      const ids = retention.prune();
      if (ids.length > 0) log(`Deleted the closed sessions ${ids.join(", ")} (acp.keepClosedDays).`);
      for (const id of ids) attendance.forget(id);
    } catch (error) {
      log(`Closed sessions could not be deleted: ${messageOf(error)}`);
    }
  }, PRUNE_MS);
  return { [Symbol.dispose]: () => clearInterval(timer) };
}
