/** Serves an editor on stdin and stdout with the coding agents' sessions, until it goes. */
import { chunksOf } from "../../acp/wire/lines.ts";
import { Outbox } from "../../acp/wire/outbox.ts";
import { editorStream } from "../../acp/wire/stdio.ts";
import { attachAgent, type AttachChoices, initializeResponse } from "../../agents/attach/attached_editor.ts";
import { FolderLink } from "../../agents/attach/server_link.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

export interface AttachJob {
  directory: string;
  choices: AttachChoices;
}

export async function run({ directory, choices }: AttachJob): Promise<void> {
  const outbox = new Outbox(Deno.stdout);
  using agent = attachAgent(new FolderLink(directory), choices);
  const serving = editorStream(chunksOf(Deno.stdin), outbox, initializeResponse)
    .then((stream) => agent.app.connect(stream).closed);
  await Promise.race([new Promise(onStopSignal), serving, outbox.broken]);
  await outbox.flushBeforeExit();
}

serveAsWorker(run);
