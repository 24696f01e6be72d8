/** Gives one command to the server that runs on a state folder, and prints what comes of it. */
import { Buffer } from "node:buffer";
import { worktreeText } from "../../agents/changes/worktrees.ts";
import { askServer } from "../../agents/server/mailbox.ts";
import type { Request, Results, Verb } from "../../agents/verbs.ts";
import { failed } from "../../common/checks.ts";
import { Failure, isFailure } from "../../common/errors.ts";
import { closedIfClosing, followRun } from "../agents/following.ts";
import { worded } from "../agents/wording.ts";
import { Output } from "../../terminal/output.ts";
import { stdinText } from "../../terminal/stdin_text.ts";
import { inertJson, oneLine } from "../../terminal/inert.ts";
import { TurnPrinter } from "../../terminal/turn_printer.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

export interface AgentsJob {
  directory: string;
  request: Request;
  json: boolean;
  wait: boolean;
}

const [FAILED, INTERRUPTED] = [1, 130];

const stderr = new Output(Deno.stderr);

export async function run(job: AgentsJob): Promise<number> {
  const { directory, request, json } = job;
  const stdout = new Output(Deno.stdout);
  const ask = <Name extends Verb>(asked: { verb: Name }) => askServer(directory, asked) as Promise<Results[Name]>;

  if (request.verb === "doctor") {
    const checks = await ask(request).catch((error) => {
      if (isFailure(error, "unreachable")) return [failed("server", error.message)];
      throw error;
    });
    const ok = checks.every((check) => check.ok);
    stdout.line(json ? inertJson({ ok, checks }, 2) : worded(request, checks));
    return ok ? 0 : FAILED;
  }
  if (request.verb === "diff" && !json) {
    const result = await ask(request);
    stdout.data(Buffer.from(result.diff.text, result.diff.encoding));
    if (!result.runId || result.running) stderr.line(worded(request, result), "dim");
    return 0;
  }
  if (request.verb === "close") {
    const result = await ask(request);
    const { worktree } = await closedIfClosing(directory, result.sessionId);
    const left = worktree && { branch: worktree.branch, keptWorktree: worktree.keptFor ? worktree.path : null };
    stdout.line(json ? inertJson({ ...result, ...left }, 2) : worded(request, result));
    if (worktree && !json) stdout.line(oneLine(worktreeText(worktree)));
    return 0;
  }
  if ("task" in request.args && request.args.task === "-") request.args.task = await stdinText();
  const result = await ask(request);
  if (request.verb === "spawn" && "closed" in result) {
    stderr.line(`claw-acp: To make room, these idle sessions are closed: ${result.closed?.join(", ")}.`, "yellow");
  }
  if (job.wait && "runId" in result && result.runId) return await waitForRun(job, result.sessionId, result.runId);
  if (request.verb === "spawn" && "warning" in result) stderr.line(`claw-acp: ${result.warning}`, "yellow");
  if (request.verb === "spawn" && "branch" in result) stderr.line(`Its branch is ${result.branch}.`, "dim");
  stdout.line(json ? inertJson(result, 2) : worded<Verb>(request, result));
  return 0;
}

function waitForRun({ directory, json }: AgentsJob, sessionId: string, runId: string): Promise<number> {
  const interrupted = Promise.withResolvers<number>();
  const stdout = new Output(Deno.stdout, () => interrupted.resolve(INTERRUPTED));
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
    // The run's ending stands if the server stops now.
    const worktree = (await closedIfClosing(directory, sessionId).catch(() => undefined))?.worktree;
    if (worktree) stderr.line(oneLine(worktreeText(worktree)), "dim");
    if (ending.type === "turn_completed") return ending.reason === "refusal" ? FAILED : 0;
    throw new Failure("failed", ending.type === "turn_failed" ? ending.message : "The run was cancelled.");
  }
  return Promise.race([follow(), interrupted.promise]);
}

serveAsWorker(run);
