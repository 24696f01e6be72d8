/** Set by the launcher of the offline form, where `Deno.execPath()` is only the unpacked runtime. */
const offlineExecutable = () => Deno.env.get("CLAW_ACP_OFFLINE_EXECUTABLE");

export function buildForm(): string {
  return Deno.build.standalone ? "compiled" : offlineExecutable() ? "offline form" : "source";
}
