/** What the main thread may do until it has started the sandboxed worker and revoked them all. */
export const PERMISSION_FLAGS: readonly string[] = [
  "--allow-net",
  "--allow-read",
  "--allow-write",
  "--allow-env",
  "--allow-run",
  "--allow-sys=homedir,hostname,uid",
];

/** The flags that both forms of the executable run with. */
export const RUNTIME_FLAGS: readonly string[] = [
  "--no-config",
  "--no-lock",
  "--no-prompt", // A prompt would read its answer from the editor's stdin.
  "--unstable-worker-options",
  ...PERMISSION_FLAGS,
];
