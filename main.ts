/** The main thread works out what a command may reach; a worker started from this same file runs it. */
if ("postMessage" in globalThis) await import("./src/cli/worker.ts");
else await import("./src/cli/launch.ts");
