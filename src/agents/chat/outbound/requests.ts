/** How an agent's request reads in a chat: what is asked, how to answer, and the buttons that do. No I/O. */
import type { Button } from "../../../gateway/channels.ts";
import { split } from "../../../gateway/posts/blocks.ts";
import type { Room } from "../../../gateway/posts/limits.ts";
import { codeBlock } from "../../../turn/markdown.ts";
import { shortened } from "../../../turn/text.ts";
import type { Answer, FormQuestion, RequestDetails, RequestEvent, RequestSummary } from "../../plane/records.ts";
import { fitOnePost, isLong, type Item, itemsOf, joined } from "./backlog.ts";

const LONGEST_LABEL_CHARS = 40;
/** Discord takes five rows of five buttons. The last row is not for choices. */
const [CHOICE_ROWS, BUTTONS_IN_ROW] = [4, 5];

interface Wording {
  heading: string;
  /** All that the reader decides on. */
  subject: string;
  /** What is shown of a subject that goes as a file. */
  outline?: string;
  /** One paragraph. */
  howToAnswer: string;
  buttons: Button[][];
}

/** Only the last piece gives the request's number and invites an answer, so none is given to a part of it. */
export function requestItems(event: RequestEvent, number: number, room: Room): Item[] {
  const { heading, subject, outline = "", howToAnswer, buttons } = event.type === "permission_asked"
    ? permissionWording(event, number)
    : questionWording(event, number);
  const pieces: Item[] = isLong(subject, room)
    ? [
      { kind: "request", text: `${heading}. All of it is attached.`, file: { name: "request.md", text: subject } },
      ...isLong(outline, room) ? [] : itemsOf("request", outline, room),
    ]
    : itemsOf("request", `${heading}:\n${subject}`, room);
  const question: Item = { kind: "request", text: `Request #${number}. ${howToAnswer}`, asks: number, buttons };
  const end = [pieces.at(-1)!, question];
  const all = fitOnePost(end, room) ? pieces.with(-1, { ...question, text: joined(end) }) : [...pieces, question];
  return all.map((piece, index) => index === 0 ? piece : { ...piece, continues: true });
}

/** The last post of a request, without the paragraph that invites an answer. */
export function closedText(posted: string, number: number): string {
  return [...posted.split("\n\n").slice(0, -1), `Request #${number} is closed.`].join("\n\n");
}

function permissionWording(request: RequestSummary & RequestDetails, number: number): Wording {
  const { title, command, files = [], plan, diff, isCut, always, choices = ["once", "always", "deny"] } = request;
  const call = [command?.includes(title) ? undefined : title, command].filter(Boolean);
  const counts = files.map(({ path, added, removed }) => added === undefined ? path : `${path} +${added} −${removed}`);
  const summary = shownWhole([...call, ...counts].join("\n"));
  const changes = diff ? [shownWhole(call.join("\n")), shownWhole(diff, "diff")] : [summary];
  const buttons: Record<Answer, Button> = {
    once: { label: "Allow", command: `/agent approve #${number}`, style: "success" },
    always: { label: "Always", command: `/agent approve always #${number}` },
    deny: { label: "Deny", command: `/agent deny #${number}`, style: "danger" },
  };
  const words: Record<Answer, string> = {
    once: "`/agent approve`",
    always: `\`/agent approve always\`${always ? ` (all ${oneLine(always)})` : ""}`,
    deny: "`/agent deny [REASON]`",
  };
  const warning = isCut ? "**The diff is so long that the file has only its start.** " : "";
  return {
    heading: "The agent asks for permission",
    subject: [...changes, plan].filter(Boolean).join("\n\n"),
    outline: summary,
    howToAnswer: `${warning}Answer ${oneOf(choices.map((choice) => words[choice]))}.`,
    buttons: [choices.map((choice) => buttons[choice])],
  };
}

function questionWording(question: FormQuestion, number: number): Wording {
  const { title, choices, takesSeveral, takesText, place, count } = question;
  const list = choices.map(({ label, description }, index) =>
    oneLine(`${index + 1}. ${label}${description ? `: ${description}` : ""}`)
  );
  const ways = [
    choices.length > 0 && (takesSeveral ? "one or more numbers" : "a number"),
    takesText && "your own words",
    "`skip`",
  ].filter((way) => way !== false);
  const others: Button[] = [
    { label: "Skip", command: `/agent answer #${number} skip` },
    { label: "Decline", command: `/agent deny #${number}`, style: "danger" },
  ];
  return {
    heading: `The agent asks${count > 1 ? ` (${place} of ${count})` : ""}`,
    // Split by itself, the title cannot leave a fence open.
    subject: `\n${split(withControlsSpelledOut(title), Infinity).join("")}\n\n${list.join("\n")}`,
    howToAnswer: `Write \`/agent answer\` and ${oneOf(ways)}. \`/agent deny\` declines.`,
    buttons: [...choiceRows(choices, number), others],
  };
}

/** A few choices get a row each, with their words. Of many, the first twenty get their number. */
function choiceRows(choices: FormQuestion["choices"], number: number): Button[][] {
  const isFew = choices.length <= CHOICE_ROWS;
  const buttons = choices.map(({ label }, index) => ({
    label: isFew ? shortened(oneLine(`${index + 1}. ${label}`), LONGEST_LABEL_CHARS) : `${index + 1}`,
    command: `/agent answer #${number} ${index + 1}`,
  }));
  const width = isFew ? 1 : BUTTONS_IN_ROW;
  return Array.from({ length: CHOICE_ROWS }, (_, row) => buttons.slice(row * width, (row + 1) * width))
    .filter((row) => row.length > 0);
}

const oneOf = (ways: string[]) => [ways.slice(0, -1).join(", "), ways.at(-1)].filter(Boolean).join(" or ");

const oneLine = (text: string) => withControlsSpelledOut(text.replace(/\s+/g, " ").replaceAll("`", "'"));

const shownWhole = (code: string, language?: string) => code && codeBlock(withControlsSpelledOut(code), language);

/** A chat drops control characters, or lets them reorder what it shows. */
function withControlsSpelledOut(text: string): string {
  return text.replace(
    /(?![\n\t])[\p{Cc}\p{Bidi_Control}]/gu,
    (control) => `\\u{${control.codePointAt(0)!.toString(16)}}`,
  );
}
