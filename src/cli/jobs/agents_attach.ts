/** Serves an editor on stdin and stdout with the coding agents' sessions, until it goes. */
import { chunksOf } from "../../acp/wire/lines.ts";
import { Outbox } from "../../acp/wire/outbox.ts";
import { editorStream } from "../../acp/wire/stdio.ts";
import { deskAgent, type DeskChoices, INITIALIZE_RESPONSE } from "../../agents/attach/attached_editor.ts";
import { FolderLink } from "../../agents/attach/server_link.ts";
import { within } from "../../common/waiting.ts";
import { onStopSignal, serveAsWorker } from "../worker.ts";

/** How long an exit waits for the editor to take the last frames. */
const FINAL_FLUSH_MS = 250;

export interface AttachJob {
  directory: string;
  choices: DeskChoices;
}

export async function run({ directory, choices }: AttachJob): Promise<void> {
  const outbox = new Outbox(Deno.stdout);
  using desk = deskAgent(new FolderLink(directory), choices);
  const serving = editorStream(chunksOf(Deno.stdin), outbox, () => INITIALIZE_RESPONSE)
    .then((stream) => desk.app.connect(stream).closed);
  await Promise.race([new Promise(onStopSignal), serving, outbox.broken]);
  await within(FINAL_FLUSH_MS, outbox.flush());
}

serveAsWorker(run);
