/** What differs between ACP clients, and cannot be told from the capabilities that they declare. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { ACTIVITY } from "../turn/meta.ts";

/**
 * How a client takes a turn that it did not ask for:
 * - `direct`: at any time, with its prompt as a user's message.
 * - `push`: inside agent-shell's `session/push`.
 * - `next_prompt`: it drops updates between turns, so they wait for its next prompt.
 * - `between_turns`: it may take all that comes during a prompt for the answer.
 * - `never`: it wants one answer.
 */
export type ForeignTurns = "direct" | "push" | "next_prompt" | "between_turns" | "never";

/** What a client draws of a picture in an answer: an image block, a Markdown image with a `data:` address, or neither. */
export type PictureForm = "block" | "markdown" | "name";

/** What a client shows of a request to run a command. */
export type ApprovalForm = "content" | "command_and_content" | "title";

/**
 * How a client that declares no notices is shown the bridge's own words:
 * - `thought`: as thinking text.
 * - `quotation`: it folds thinking away, so as a signed quotation between two empty thoughts.
 * - `paragraph`: the same between blank lines, where an empty thought would be drawn or dropped.
 */
export type NoticeForm = "thought" | "quotation" | "paragraph";

export interface ClientProfile {
  approvals: ApprovalForm;
  /** It sends files and selections as text blocks, ahead of the one that its user typed. */
  sendsContextFirst: boolean;
  /** It cuts what its user typed at each mention, and attaches nothing as a text block. */
  splitsAtMentions?: boolean;
  foreignTurns: ForeignTurns;
  notices: NoticeForm;
  pictures: PictureForm;
  /** Otherwise it drops a `plan` update. */
  drawsPlans: boolean;
  /** Otherwise it shows every permission request as "allow or deny". */
  showsOptionNames: boolean;
  /** If a thread cannot open, only a request to log in leaves it with a button to try again. */
  retriesOnlyLogins?: boolean;
  /** It may ask for two threads at once and prompt the second, but listens only to the one that it was given last. */
  racesNewSessions?: boolean;
  /** It draws every option in one row, each as no more than the name of its value. */
  hasBarePickers: boolean;
  /** It draws an error's message as Markdown, and its `data` after that as JSON. */
  printsErrorData: boolean;
  /** It loses the commands that arrive while it is still drawing a thread that it has loaded. */
  missesEarlyCommands: boolean;
  /** It draws two prompts or two answers in a row as one, whatever their ids. */
  joinsMessages: boolean;
  /** It draws Markdown, but prints the HTML in it as text. */
  showsHtmlRaw?: boolean;
  /** It never has two prompts open: this button, which sends during a turn, cancels that turn first. */
  cancellingButton?: string;
}

export const UNKNOWN_CLIENT: ClientProfile = {
  approvals: "content",
  sendsContextFirst: false,
  foreignTurns: "between_turns",
  notices: "thought",
  pictures: "block",
  drawsPlans: true,
  showsOptionNames: true,
  hasBarePickers: false,
  printsErrorData: false,
  missesEarlyCommands: false,
  joinsMessages: false,
};

/** By the start of `clientInfo.name`. */
const CLIENTS: [RegExp, Partial<ClientProfile>][] = [
  [/^zed\b/i, {
    foreignTurns: "direct",
    retriesOnlyLogins: true,
    splitsAtMentions: true,
    pictures: "markdown",
    hasBarePickers: true,
    notices: "quotation",
    printsErrorData: true,
    missesEarlyCommands: true,
    joinsMessages: true,
    showsHtmlRaw: true,
    cancellingButton: "Send Now",
  }],
  [/^agent-shell\b/i, {
    approvals: "command_and_content",
    foreignTurns: "push",
    notices: "paragraph",
    showsHtmlRaw: true,
  }],
  [/^CodeCompanion\b/i, {
    approvals: "title",
    sendsContextFirst: true,
    foreignTurns: "next_prompt",
    notices: "paragraph",
    pictures: "name",
    drawsPlans: false,
    racesNewSessions: true,
    showsHtmlRaw: true,
    showsOptionNames: false,
  }],
  [/^acpx\b/i, { foreignTurns: "never", showsOptionNames: false }],
  [/^claw-acp$/, { foreignTurns: "never", pictures: "name" }],
];

/** What a client declares, and what is known of it by name. */
export type Client = acp.ClientCapabilities & { profile?: ClientProfile };

export function clientOf({ clientCapabilities, clientInfo }: acp.InitializeRequest): Client {
  const known = CLIENTS.find(([name]) => name.test(clientInfo?.name ?? ""))?.[1];
  const declared = clientCapabilities?._meta?.[ACTIVITY] === true && { foreignTurns: "direct" as const };
  return { ...clientCapabilities, profile: { ...UNKNOWN_CLIENT, ...known, ...declared } };
}
