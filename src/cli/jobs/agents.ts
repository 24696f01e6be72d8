/** Gives one command to the server that runs on a state folder, and prints what comes of it. */
import { Buffer } from "node:buffer";
import { askServer } from "../../agents/server/mailbox.ts";
import type { Request, Results, Verb } from "../../agents/verbs.ts";
import { Failure, isFailure } from "../../common/errors.ts";
import { closedIfClosing, followRun } from "../agents/following.ts";
import { closedSessions, sessionInFull, worded } from "../agents/wording.ts";
import { Output } from "../../terminal/output.ts";
import { stdinText } from "../../terminal/stdin_text.ts";
import { inertJson } from "../../terminal/inert.ts";
import { TurnPrinter } from "../../terminal/turn_printer.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

export interface AgentsJob {
  directory: string;
  request: Request;
  json: boolean;
  wait: boolean;
}

const [FAILED, INTERRUPTED] = [1, 130];

export async function run(job: AgentsJob): Promise<number> {
  const { directory, request, json } = job;
  const stdout = new Output(Deno.stdout);
  const ask = async <Name extends Verb>(request: Request & { verb: Name }) =>
    await askServer(directory, request) as Results[Name];
  const print = <Name extends Verb>(verb: Name, result: Results[Name]) =>
    stdout.line(json ? inertJson(result, 2) : worded(verb, result));

  switch (request.verb) {
    case "spawn":
    case "prompt":
    case "steer": {
      if (request.args.task === "-") request.args.task = await stdinText();
      const result = await ask<"spawn" | "prompt" | "steer">(request);
      if (job.wait && result.runId) return await waitForRun(job, result.sessionId, result.runId);
      if ("warning" in result) new Output(Deno.stderr).line(`claw-acp: ${result.warning}`, "yellow");
      print(request.verb, result);
      return 0;
    }
    case "status": {
      const sessions = await ask<"status">(request);
      if (request.args.session && !json) stdout.line(sessionInFull(sessions[0]!));
      else if (request.args.closed && !json) stdout.line(closedSessions(sessions));
      else print("status", sessions);
      return 0;
    }
    case "diff": {
      const result = await ask<"diff">(request);
      if (json) print("diff", result);
      else {
        stdout.data(Buffer.from(result.diff.text, result.diff.encoding));
        if (!result.runId || result.running) new Output(Deno.stderr).line(worded("diff", result), "dim");
      }
      return 0;
    }
    case "doctor": {
      const checks = await ask<"doctor">(request).catch((error) => {
        if (isFailure(error, "unreachable")) return [{ name: "server", ok: false, detail: error.message }];
        throw error;
      });
      const ok = checks.every((check) => check.ok);
      stdout.line(json ? inertJson({ ok, checks }, 2) : worded("doctor", checks));
      return ok ? 0 : FAILED;
    }
    default: {
      const result = await ask<typeof request.verb>(request);
      if (request.verb === "close") await closedIfClosing(directory, result.sessionId);
      print(request.verb, result);
      return 0;
    }
  }
}

function waitForRun({ directory, json }: AgentsJob, sessionId: string, runId: string): Promise<number> {
  const interrupted = Promise.withResolvers<number>();
  const [stdout, stderr] = [new Output(Deno.stdout, () => interrupted.resolve(INTERRUPTED)), new Output(Deno.stderr)];
  onStopSignal(() => {
    stderr.line(`claw-acp: The run goes on. Stop it with "claw-acp agents cancel ${sessionId}".`);
    interrupted.resolve(INTERRUPTED);
  });
  const printer = new TurnPrinter(stdout, stderr);
  if (json) stdout.line(inertJson({ type: "session", sessionId, runId }));
  else stderr.line(`Session ${sessionId}`, "dim");

  async function follow(): Promise<number> {
    const ending = await followRun(
      directory,
      runId,
      (event) => json ? stdout.line(inertJson(event)) : printer.print(event),
    );
    await closedIfClosing(directory, sessionId).catch(() => {}); // The run's ending stands if the server stops now.
    if (ending.type === "turn_completed") return ending.reason === "refusal" ? FAILED : 0;
    throw new Failure("failed", ending.type === "turn_failed" ? ending.message : "The run was cancelled.");
  }
  return Promise.race([follow(), interrupted.promise]);
}

serveAsWorker(run);
