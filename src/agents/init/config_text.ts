/** The text of the configuration that `agents init` writes. It is JSON with comments, so that it can be edited in place. */
import * as jsonc from "jsonc-parser";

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
export function withSender(text: string, sender: string): string | undefined {
  const errors: jsonc.ParseError[] = [];
  const senders: unknown = jsonc.parse(text, errors, { allowTrailingComma: true })?.acp?.allowSenders ?? [];
  if (errors.length > 0 || text.includes("$include") || !Array.isArray(senders)) return undefined;
  if (senders.includes(sender)) return text;
  const options = { formattingOptions: { insertSpaces: true, tabSize: 2 } };
  return jsonc.applyEdits(text, jsonc.modify(text, ["acp", "allowSenders", -1], sender, options));
}
