/**
 * Declares tests that run in order on one costly setup. The first test to run opens it, so that `--filter` can leave
 * out any of them, and it is closed after the file's last.
 */
export function testsSharing<Setup>(
  open: (resources: AsyncDisposableStack) => Promise<Setup>,
  tests: Record<string, (t: Deno.TestContext, setup: Setup) => Promise<void>>,
): void {
  const resources = new AsyncDisposableStack();
  let opening: Promise<Setup> | undefined;
  for (const [name, test] of Object.entries(tests)) {
    // Deno lets steps run side by side only without this sanitizer.
    Deno.test(name, { sanitizeExit: false }, async (t) => await test(t, await (opening ??= open(resources))));
  }
  Deno.test.afterAll(() => resources.disposeAsync());
}
