/** `/diff` and `/undo`, for a thread that lends its project. The ledger has each edit, so they also work once it is reopened. */
import { Failure } from "../../common/errors.ts";
import { withoutBridgeLines } from "../../gateway/sessions/message_lines.ts";
import { textOfRow } from "../../gateway/turns/rows.ts";
import { plainMarkdown } from "../../turn/markdown.ts";
import { titleOf } from "../threads/titles.ts";
import type { BridgeCommand } from "./command.ts";

const history = () => import("../../project/history.ts");

const TRIMMED = "The ledger's limits have dropped some of this thread, so edits may be missing here.";

function checkBare(name: string, argument: string): void {
  if (argument) throw new Failure("invalid", `/${name} takes no argument.`, "Send it by itself.");
}

export const diff: BridgeCommand = {
  name: "diff",
  description: "Show what this thread has changed in your files.",
  async run(argument, { record, lender, services: { ledger } }) {
    checkBare("diff", argument);
    const { turns, complete } = ledger.read(record.id);
    const text = await (await history()).diffOf(await lender.project!.folder(), turns.flatMap(({ events }) => events));
    return complete ? text : `${text}\n\n${TRIMMED}`;
  },
};

export const undo: BridgeCommand = {
  name: "undo",
  description: "Take back the last turn, and put back the files that it edited.",
  async run(argument, { record, lender, rewinds, status, services: { ledger } }) {
    checkBare("undo", argument);
    const [{ restore }, folder] = await Promise.all([history(), lender.project!.folder()]);
    // The rewind takes its turns out of the ledger.
    const { turns, complete } = ledger.read(record.id);
    const taken = await rewinds.rewind(1);
    const events = turns.flatMap(({ id, events }) => taken.some((turn) => turn.id === id) ? events : []);
    const files = await restore(folder, events);
    await status.refresh();
    const prompt = titleOf(withoutBridgeLines(textOfRow(taken[0]!.prompt!)));
    const rewound = `Took back the last turn${
      prompt ? `, "${plainMarkdown(prompt)}"` : ""
    }. The model has forgotten it.`;
    return [rewound, files, ...complete || events.length > 0 ? [] : [TRIMMED]].join("\n\n");
  },
};
