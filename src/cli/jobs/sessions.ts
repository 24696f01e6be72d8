/** Lists threads: an ACP client of the bridge, both in this worker. */
import { bridgeAgent } from "../../bridge/agent.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { AgentClient } from "../../client/agent_client.ts";
import { listThreads } from "../../client/threads.ts";
import { Output } from "../../terminal/output.ts";
import { inertJson, oneLine } from "../../terminal/inert.ts";
import { summaryOf, threadTable } from "../../terminal/thread_table.ts";
import { serveAsWorker } from "../worker.ts";

export interface SessionsJob {
  settings: BridgeSettings;
  search: string | undefined;
  cwd: string | undefined;
  limit: number | undefined;
  json: boolean;
}

export async function run({ settings, search, cwd, limit, json }: SessionsJob): Promise<void> {
  const [stdout, stderr] = [new Output(Deno.stdout), new Output(Deno.stderr)];
  const bridge = bridgeAgent(settings);
  const client = new AgentClient(bridge.app);
  try {
    await client.initialize();
    const onWarning = (warning: string) => stderr.line(`claw-acp: ${oneLine(warning)}`);
    // One more tells whether any are left out.
    const listed = await listThreads(client, { cwd, search, limit: limit && limit + 1, onWarning });
    const threads = listed.slice(0, limit).map(summaryOf);
    if (json) stdout.line(inertJson(threads, 2));
    else if (threads.length > 0) stdout.line(threadTable(threads, { now: Date.now(), home: settings.home }));
    else stderr.line(search || cwd ? "No thread matches." : "There are no threads yet.");
    if (listed.length > threads.length) stderr.line("There are older threads too. To list them, add --limit all");
  } finally {
    await bridge.shutDown();
  }
}

serveAsWorker(run);
