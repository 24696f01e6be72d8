/** A conversation a line at a time, as on pipes, with the bridge in this worker or with any ACP agent beside it. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { bridgeAgent } from "../../bridge/agent.ts";
import type { BridgeSettings } from "../../bridge/settings.ts";
import { AgentClient } from "../../client/agent_client.ts";
import { agentEnded, type RunningAgent, startAgent } from "../../client/agent_process.ts";
import { fitted } from "../../client/attachments.ts";
import { openThread } from "../../client/threads.ts";
import { Failure, messageOf } from "../../common/errors.ts";
import type { Program } from "../../common/subprocess.ts";
import { Dialogue } from "../../terminal/dialogue.ts";
import { Keyboard } from "../../terminal/keyboard.ts";
import { Output } from "../../terminal/output.ts";
import { INTERRUPTED, outputBroken, type Stop } from "../../terminal/stop.ts";
import { onStopSignal } from "../signals.ts";
import { serveAsWorker } from "../worker.ts";

/** What the command line says of a conversation's start. */
export interface Beginning {
  cwd: string;
  model: string | undefined;
  prompt: string | undefined;
  /** They go with the first prompt, also if that is typed. */
  attachments: acp.ContentBlock[];
}

export type ClientJob = Beginning & ({ settings: BridgeSettings } | { program: Program });

export async function run(job: ClientJob): Promise<number> {
  const agent = agentOf(job);
  const { client, stop } = agent;
  const interrupted = Promise.withResolvers<Stop>();
  let turn: AbortController | undefined;
  // The first Ctrl-C cancels a turn. Another, or one between turns, ends the client.
  onStopSignal((signal) =>
    signal === "SIGINT" && turn?.signal.aborted === false ? turn.abort() : interrupted.resolve(INTERRUPTED)
  );
  const answer = new Output(Deno.stdout, (error) => interrupted.resolve(outputBroken(error)));
  const aside = answer.isTerminal ? answer : new Output(Deno.stderr);
  const keyboard = new Keyboard(Deno.stdin, aside);

  async function converse(): Promise<number> {
    await client.initialize();
    const { sessionId } = await openThread(client, { cwd: job.cwd, model: job.model });
    aside.line(`Session ${sessionId} in ${job.cwd}. Ctrl-C cancels a turn; "exit" ends.`, "dim");
    const attachments = job.attachments.map((block) => fitted(block, client.promptCapabilities));
    for (let given = job.prompt;; given = undefined) {
      const text = (given ?? await keyboard.ask("> ", "bold", new AbortController().signal))?.trim();
      if (text === undefined || /^(exit|quit)$/i.test(text)) return 0;
      if (!text) continue;
      if (text.includes("\ufffd")) {
        const failure = new Failure("usage", "That line is not UTF-8 text, and was not sent.", "Give it in UTF-8.");
        if (!Deno.stdin.isTerminal()) throw failure; // A script's later lines are in the same encoding.
        aside.line(failure.message, "red");
        continue;
      }
      turn = new AbortController();
      try {
        const dialogue = new Dialogue(answer, aside, keyboard, job.cwd);
        const { type } = await client.prompt(
          sessionId,
          [{ type: "text", text }, ...attachments.splice(0)],
          dialogue,
          turn.signal,
        );
        if (type === "turn_cancelled") aside.line("Cancelled.", "yellow");
      } catch (error) {
        aside.line(messageOf(error), "red");
      }
      turn = undefined;
    }
  }

  const gone = agentEnded(agent);
  try {
    return await Promise.race([
      converse().catch((error) => client.isClosed ? gone : Promise.reject(error)),
      interrupted.promise.then(({ status, message }) => {
        if (message) aside.line(`claw-acp: ${message}`);
        return status;
      }),
      gone,
    ]);
  } finally {
    aside.endLine();
    await stop();
  }
}

function agentOf(job: ClientJob): RunningAgent {
  if ("program" in job) {
    const { client, process } = startAgent(job.program, { forms: true });
    return { client, stop: () => process.stop(), stderrTail: () => process.stderrTail };
  }
  const { app, shutDown } = bridgeAgent(job.settings);
  return { client: new AgentClient(app, { forms: true }), stop: shutDown, stderrTail: () => "" };
}

serveAsWorker(run);
