/** The text of the configuration that `agents init` writes. It is JSON with comments, so that it can be edited in place. */
import * as jsonc from "jsonc-parser";
import { isFields } from "../../common/merged.ts";

export interface Choices {
  /** The first is the default. */
  agents: string[];
  folders: string[];
}

export function configText({ agents, folders }: Choices): string {
  const list = (values: string[]) => `[${values.map((each) => JSON.stringify(each)).join(", ")}]`;
  return `// Read by "claw-acp agents serve" as it starts.
{
  "acp": {
    "defaultAgent": ${JSON.stringify(agents[0])},
    "allowedAgents": ${list(agents)},
    // An agent starts within one of these, and in the first unless it is told otherwise.
    "workspaceRoots": ${list(folders)},
    // Each of them can do, from a chat, all that this user can.
    "allowSenders": []
  }
}
`;
}

/** Undefined for a text that cannot be edited with certainty, as one with bare keys or an `$include`. */
export function withSender(original: string, sender: string): string | undefined {
  const text = original.replace(/^\uFEFF/, "");
  const senders = sendersIn(text);
  if (!senders || text.includes("$include")) return undefined;
  if (senders.includes(sender)) return original;
  const options = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
  const edited = jsonc.applyEdits(text, jsonc.modify(text, ["acp", "allowSenders", -1], sender, options));
  // The library edits the first of two equal keys, and the last is read.
  return sendersIn(edited)?.includes(sender) ? original.slice(0, -text.length) + edited : undefined;
}

function sendersIn(text: string): unknown[] | undefined {
  const errors: jsonc.ParseError[] = [];
  const config: unknown = jsonc.parse(text, errors, { allowTrailingComma: true });
  if (errors.length > 0 || !isFields(config)) return undefined;
  const { acp = {} } = config;
  if (!isFields(acp)) return undefined;
  const { allowSenders = [] } = acp;
  return Array.isArray(allowSenders) ? allowSenders : undefined;
}
