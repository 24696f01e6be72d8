/** The loads of a lent project, through the real plugin. */
import assert from "node:assert/strict";
import type { ToolCall } from "../../harness/hosted_plugin.ts";
import type { GrowthCase, Trial } from "./growth.ts";
import { checkArrived, type LeanEditor } from "./lean_editor.ts";
import { KB, lendingSession, lines, TERMINALS, turnWithCall, watchTerminals } from "./loads.ts";
import { buildTree, FILES_PER_PACKAGE } from "./project_tree.ts";

export const LOCAL_CASES: readonly GrowthCase[] = [
  { name: "search", unit: "files", usualSize: 1_000, run: searchProject },
  { name: "command", unit: "MB", usualSize: 10, run: longOutput },
];

/** The editor is shown this much of a command's output. */
const LIVE_CHARS = 1_000_000;

/** Gives what the model reads of the call. The same tool is called once before, so that its loading is not measured. */
async function measureCall(trial: Trial, editor: LeanEditor, first: ToolCall, measured: ToolCall): Promise<string> {
  const sessionId = await lendingSession(editor);
  await turnWithCall(trial.gateway, editor, sessionId, first);
  return await trial.measure(editor, () => turnWithCall(trial.gateway, editor, sessionId, measured));
}

async function searchProject(trial: Trial, files: number): Promise<void> {
  await buildTree(trial.workbench.project, files);
  await using editor = await trial.editor(undefined, "--local");
  const search = (path: string): ToolCall => ({ name: "project_search", args: { pattern: "findTheNeedle", path } });
  const found = await measureCall(trial, editor, search(".gitignore"), search("."));
  assert.equal(new Set(found.match(/package-\d+(?=\/needle\.ts:1:)/g)).size, files / FILES_PER_PACKAGE, found);
}

async function longOutput(trial: Trial, megabytes: number): Promise<void> {
  const printed = lines(megabytes * KB * 8, KB / 8);
  const log = printed.join("");
  trial.workbench.file("project/build.log", log);
  await using editor = await trial.editor(TERMINALS, "--local");
  const terminals = watchTerminals(editor);
  const run = (command: string): ToolCall => ({ name: "project_run", args: { command } });
  const read = await measureCall(trial, editor, run("true"), run("cat build.log"));
  checkArrived([...terminals.values()].at(-1)?.slice(0, LIVE_CHARS) ?? "", log.slice(0, LIVE_CHARS));
  assert.ok(read.includes(printed[0]!) && read.includes(printed.at(-1)!), "The model lacks the start or the end.");
}
