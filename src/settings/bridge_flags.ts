/** The flags of every command that runs the bridge. */
import type { Provenance } from "../bridge/settings.ts";
import type { FlagTable } from "../common/flags.ts";
import { Failure } from "../common/errors.ts";
import { CONNECTION_FLAGS } from "./connection.ts";
import { LEDGER_FLAGS } from "./ledger.ts";

export const DEFAULT_GRACE_SECONDS = 300;
export const PROVENANCES: Provenance[] = ["off", "meta", "meta+receipt"];

export const BRIDGE_FLAGS: FlagTable = {
  ...CONNECTION_FLAGS,
  local: {
    help: "Let the agent read, edit and run commands in your folder, wherever the gateway is. Needs its plugin",
  },
  "no-local": { help: "Do not, though you chose that at login" },
  agent: { value: "ID", help: "The gateway's agent for new threads (default: its default agent)" },
  session: { value: "KEY", help: "Use this gateway session, such as agent:main:main, or the thread with this id" },
  "session-label": { value: "LABEL", help: "Use the gateway session with this label" },
  "require-existing": { help: "Fail if that session does not exist" },
  "reset-session": { help: "Clear that session's history first" },
  "no-prefix-cwd": { help: "Do not begin prompts with the working directory" },
  provenance: {
    value: "MODE",
    choices: PROVENANCES,
    help: "Tell the agent a prompt's origin: off, meta or meta+receipt",
  },
  deliver: { value: "CHANNEL:TO", help: "Also post each final answer to this chat, such as telegram:123456789" },
  "reconnect-grace": {
    value: "SECONDS",
    help: `How long a prompt waits out an outage (default: ${DEFAULT_GRACE_SECONDS})`,
  },
  ...LEDGER_FLAGS,
};

/** The bridge's flags where `run` or `client` drives it. */
export const TERMINAL_FLAGS: FlagTable = {
  continue: { short: "c", help: "Go on with the working folder's latest thread" },
  ...BRIDGE_FLAGS,
};

/** The bridge's flags where an editor drives it. */
export const EDITOR_FLAGS: FlagTable = {
  "no-live": { help: "Show only the editor's own turns, and not those from a phone, a job or another window" },
  "on-close": {
    value: "WHAT",
    choices: ["abort", "keep"],
    help: "What becomes of a run when the editor closes: abort (the default) or keep",
  },
  "editor-tools": { help: "As --local, with the editor doing all the work, so that the sandbox is not widened" },
  mcp: { help: "Let the agent use the editor's MCP servers. Widens the sandbox to subprocesses and the whole network" },
  ...BRIDGE_FLAGS,
};

/** Reads the value of `--deliver`. An address may have colons of its own, as a Telegram topic's does. */
export function parseChat(text: string): { channel: string; to: string } {
  const [, channel, to] = text.trim().match(/^([\w-]+):\s*([^\s\p{Cc}]\P{Cc}*)$/u) ?? [];
  if (channel && to) return { channel: channel.toLowerCase(), to };
  throw new Failure("usage", "--deliver takes a channel and a chat.", "Write CHANNEL:TO, such as telegram:123456789.");
}
