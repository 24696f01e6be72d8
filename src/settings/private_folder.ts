/** Windows has no modes. A file there is as private as its folder, and only a user's profile is so from the start. */
import { join } from "../common/builtins.ts";
import { Failure, messageOf } from "../common/errors.ts";
import { isFile, pathWithin, realSpelling } from "../common/paths.ts";
import { windowsProgram } from "../common/windows.ts";
import { variable } from "./files.ts";

/** Says that the folder has been closed, so that only its first use starts programs. */
const MARK = "private";
const OWN_ENTRIES = /^(private|device|(ledger|agents)\.sqlite|login\..*)$/;
const SYSTEM_ACCOUNT = "S-1-5-18";

/** Closes the real `folder` to other users, with all that is in it. */
export function keepPrivate(folder: string, profile = variable("USERPROFILE"), run = outputOf): void {
  if ((profile && pathWithin(realSpelling(profile), folder)) || isFile(join(folder, MARK))) return;
  try {
    const names = [...Deno.readDirSync(folder)].map(({ name }) => name);
    if (names.length > 0 && !names.some((name) => OWN_ENTRIES.test(name))) throw new Error("it holds other files");
    const user = run("whoami", ["/user"]).match(/S-1(-\d+)+/g)?.at(-1);
    if (!user) throw new Error("whoami names no user");
    const grants = [user, SYSTEM_ACCOUNT].map((account) => `*${account}:(OI)(CI)F`);
    run("icacls", [folder, "/inheritance:r", "/grant:r", ...grants]);
    Deno.writeTextFileSync(join(folder, MARK), "");
  } catch (error) {
    const reason = `Cannot close the ledger directory ${folder} to other users: ${messageOf(error)}.`;
    throw new Failure("usage", reason, "Give --ledger-dir a new folder, or one in your profile.", { cause: error });
  }
}

function outputOf(program: string, args: string[]): string {
  const { code, stdout } = new Deno.Command(windowsProgram(program), { args }).outputSync();
  if (code !== 0) throw new Error(`${program} ended with status ${code}`);
  return new TextDecoder().decode(stdout);
}
