import { dialectOf, hasScope } from "../../gateway/dialect.ts";
import { plainMarkdown } from "../../turn/markdown.ts";
import type { BridgeCommand } from "./command.ts";

export const name: BridgeCommand = {
  name: "name",
  description: "Rename this thread, here and on the gateway.",
  input: { hint: "[title]" },
  async run(title, session) {
    const hello = await session.services.gateway.ready();
    // The gateway's own /name suggests a title, and needs no admin on a release where a patch does.
    const mayPatch = dialectOf(hello).preparesSessions || hasScope(hello, "operator.admin");
    if (!title || !mayPatch) return undefined;
    return `This thread is now called "${plainMarkdown(await session.rename(title))}".`;
  },
};
