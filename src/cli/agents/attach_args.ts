import { Failure } from "../../common/errors.ts";
import { ATTACH_FLAGS } from "../commands/agents_attach.ts";
import type { Flags, FlagTable } from "../../common/flags.ts";
import { ledgerDirectory } from "../../settings/ledger.ts";

/**
 * The arguments that start `agents attach` for a command that was given `--agents`, which refuses the rest of
 * `bridgeFlags`. The state folder is always named, since an editor may not have this shell's variables.
 */
export function attachArgs(flags: Flags, bridgeFlags: FlagTable): string[] {
  const given = flags.entries().filter(([name]) => name in bridgeFlags && name !== "verbose");
  const [foreign] = given.find(([name]) => !(name in ATTACH_FLAGS)) ?? [];
  if (foreign) {
    const remedy = 'Leave it out: only "claw-acp agents serve" talks to the gateway.';
    throw new Failure("usage", `--${foreign} is for the bridge, which --agents replaces.`, remedy);
  }
  const choices = given.filter(([name]) => name !== "ledger-dir")
    .map(([name, value]) => ATTACH_FLAGS[name]?.value ? `--${name}=${value}` : `--${name}`);
  return ["agents", "attach", ...choices, "--ledger-dir", ledgerDirectory(flags)];
}
