#!/usr/bin/env node
// The command that npm puts on the PATH. It hands over to the executable, which "claw-acp setup" gives editors directly.
const process = require("node:process");

const name = `@claw-acp/${process.platform}-${process.arch}`;

function findExecutable() {
  try {
    return require.resolve(`${name}/claw-acp${process.platform === "win32" ? ".exe" : ""}`);
  } catch {
    const remedy = name in require("./package.json").optionalDependencies
      ? "Install claw-acp again, with its optional dependencies. On Linux it needs glibc, so Alpine will not do."
      : "There is no build for this system.";
    console.error(`claw-acp: The package ${name} is missing. ${remedy}`);
    process.exit(1);
  }
}

/** For Windows, and for Node before 22.15, which cannot replace its own process. */
function runAsChild(executable, args) {
  const child = require("node:child_process").spawn(executable, args, { stdio: "inherit" });
  // A terminal sends its Ctrl-C to the child too, and on Windows a signal from here would kill it outright.
  const isInTerminal = [0, 1, 2].some(require("node:tty").isatty);
  for (const signal of ["SIGINT", "SIGTERM", "SIGHUP"]) {
    const reachesChild = process.platform === "win32" || (signal === "SIGINT" && isInTerminal);
    process.on(signal, () => reachesChild || child.kill(signal));
  }
  child.on("exit", (code, signal) => process.exit(code ?? 128 + require("node:os").constants.signals[signal]));
}

const [executable, args] = [findExecutable(), process.argv.slice(2)];
if (process.execve && process.platform !== "win32") process.execve(executable, [executable, ...args], process.env);
else runAsChild(executable, args);
