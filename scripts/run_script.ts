/** Runs a script's body, and reports a failure as its message and exit status 1. */
export async function runScript(body: () => unknown): Promise<void> {
  try {
    await body();
  } catch (error) {
    console.error(error instanceof Error ? error.message : error);
    Deno.exit(1);
  }
}
