/** What the launcher of the offline form sets for Deno. A program that we start must not take it for the user's. */
const LAUNCHER_VARIABLES = [
  "CLAW_ACP_OFFLINE_EXECUTABLE",
  "DENO_DIR",
  "DENO_NO_UPDATE_CHECK",
  "DENO_DISABLE_NODE_SHIM",
];

const SECRET_VARIABLES = ["OPENCLAW_GATEWAY_TOKEN", "OPENCLAW_GATEWAY_PASSWORD", "CLAW_ACP_IDENTITY"];

/** The user's environment, for a program that we start. */
export function userEnvironment(): Record<string, string> {
  const launched = Deno.env.has("CLAW_ACP_OFFLINE_EXECUTABLE");
  return Object.fromEntries(
    Object.entries(Deno.env.toObject()).filter(([name]) => !launched || !LAUNCHER_VARIABLES.includes(name)),
  );
}

/** The same without the gateway's secrets, under whatever name they stand there. */
export function environmentWithout(secrets: readonly string[]): Record<string, string> {
  const isSecret = ([name, value]: [string, string]) =>
    SECRET_VARIABLES.includes(name) || secrets.includes(value.trim());
  return Object.fromEntries(Object.entries(userEnvironment()).filter((entry) => !isSecret(entry)));
}
