/** What the parts of one open session may use of each other. */
import type { Editor } from "../acp/editor.ts";
import type { LiveOutlet } from "../acp/live_outlet.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import type { ReadOnlyGuard } from "../gateway/sessions/read_only.ts";
import type { ThreadListener } from "../thread/display.ts";
import type { ThreadRunner } from "../thread/runner.ts";
import type { Transcript } from "../thread/transcript.ts";
import type { PromptBlock } from "../turn/events.ts";
import type { Cursors } from "./cursors.ts";
import type { FurtherFolders } from "./further_folders.ts";
import type { Handover } from "./handover.ts";
import type { Lender } from "./lending/lender.ts";
import type { Services } from "./services.ts";
import type { SessionStatus } from "./session_status.ts";
import type { ThreadRecord } from "./thread_record.ts";

export interface SessionParts extends ThreadListener {
  readonly services: Services;
  readonly editor: Editor;
  /** Absent unless the thread is live. */
  readonly live: LiveOutlet | undefined;
  readonly conversation: Conversation;
  readonly transcript: Transcript;
  readonly runner: ThreadRunner;
  readonly record: ThreadRecord;
  readonly status: SessionStatus;
  readonly cursors: Cursors;
  readonly lender: Lender;
  readonly further: FurtherFolders;
  readonly guard: ReadOnlyGuard;
  readonly handover: Handover;
  /** By id, this editor's latest steers. It has drawn them by itself, and each shows up again in the turn it joins. */
  readonly steers: Map<string, PromptBlock[]>;
}
