/** The lines of `doctor` and `agents doctor`. */
import { messageOf } from "./errors.ts";

/** As `--json` gives it: fields may be added, and none may change. */
export interface Check {
  name: string;
  ok: boolean;
  detail: string;
  /** It is not a fault, but the operator should know. */
  warning?: true;
  /** Another failure kept it from being tried. */
  skipped?: true;
}

export const passed = (name: string, detail: string): Check => ({ name, ok: true, detail });
export const failed = (name: string, detail: string): Check => ({ name, ok: false, detail });

/** `probe` gives the detail of a pass, or a whole check. What it throws is the detail of a failure. */
export async function runCheck(name: string, probe: () => string | Check | Promise<string | Check>): Promise<Check> {
  try {
    const found = await probe();
    return typeof found === "string" ? passed(name, found) : found;
  } catch (error) {
    return failed(name, messageOf(error));
  }
}
