/** A test of the built executable's `client` in a pseudo-terminal, with a stub agent behind --server. */
import { userCacheFolder } from "../../harness/install/cache.ts";
import { freePort, until, Workbench } from "../../harness/mod.ts";
import { PseudoTerminal } from "../../harness/pseudo_terminal.ts";
import { EXECUTABLE } from "../../scripts/project.ts";
import { LIVE_AGENT } from "./live_agent.ts";

export const [UP, DOWN, LEFT, CTRL_C, CTRL_D, ESC] = ["\x1b[A", "\x1b[B", "\x1b[D", "\x03", "\x04", "\x1b"];
export const text = (text) => ({ type: "text", text });

export function inTerminal(name, test, { args = [], env = {}, server = true } = {}) {
  Deno.test(name, { ignore: Deno.build.os !== "linux" }, async () => {
    await using bench = new Workbench();
    const log = bench.file("agent.log", "");
    bench.file("project/docs/the plan.md", "Sow in May.");
    bench.file("project/bed.png", "png");
    const agent = server
      ? ["--server", LIVE_AGENT[0], "--server-args", ...LIVE_AGENT.slice(1)]
      : ["--url", `ws://127.0.0.1:${await freePort()}`];
    const start = () =>
      new PseudoTerminal([EXECUTABLE, "client", ...args, ...agent], {
        cwd: bench.project,
        env: { PATH: "/usr/bin:/bin", HOME: bench.home, XDG_CACHE_HOME: userCacheFolder(), AGENT_LOG: log, ...env },
      });
    await using terminal = start();
    const logged = () => Deno.readTextFileSync(log).split("\n").slice(0, -1).map((line) => JSON.parse(line));
    /** All that the agent has got, once that is `count` things. */
    const got = (count) => until(() => logged().length >= count && logged());
    if (server) await terminal.shows("· connected");
    await test({ terminal, got, bench, start });
  });
}
