import type { CommandTable } from "../command.ts";

/** For a file that exports several commands. */
function eachOf<Module>(load: () => Promise<Module>) {
  return <Name extends keyof Module>(name: Name) => async () => ({ command: (await load())[name] });
}

const agents = eachOf(() => import("./agents.ts"));
const ledger = eachOf(() => import("./ledger.ts"));
const device = eachOf(() => import("./login.ts"));
const plugin = eachOf(async () => (await import("./plugin.ts")).PLUGIN_COMMANDS);
const completion = async () => ({ command: (await import("./completion.ts")).completionOf(COMMANDS) });

/** Only the chosen command's code is ever loaded. */
export const COMMANDS: CommandTable = {
  acp: { summary: "The bridge, on stdin and stdout (the default)", load: () => import("./bridge.ts") },
  run: { summary: "Run one turn, for scripts and CI", load: () => import("./run.ts") },
  client: { summary: "Talk to the gateway, or any ACP agent, in the terminal", load: () => import("./client.ts") },
  sessions: { summary: "List and search threads, to go on with one", load: () => import("./sessions.ts") },
  setup: { summary: "Print or write an editor's configuration", load: () => import("./setup.ts") },
  login: { summary: "Connect to a gateway, pair, and store what later starts need", load: device("login") },
  logout: { summary: "Forget what login stored", load: device("logout") },
  doctor: { summary: "Check the settings, the gateway and the sandbox", load: () => import("./doctor.ts") },
  completion: { summary: "Print the completion script for bash, zsh or fish", load: completion },
  "plugin install": { summary: "Put the plugin for --local into the gateway", load: plugin("install") },
  "plugin uninstall": { summary: "Take it out again", load: plugin("uninstall") },
  "plugin script": { summary: "Print a script that installs it, for ssh HOST sh", load: plugin("script") },
  "identity export": { summary: "Print a paired identity, for CI", load: device("exportIdentity") },
  "ledger list": { summary: "List the stored threads", load: ledger("list") },
  "ledger export": { summary: "Print a thread as Markdown or JSON", load: ledger("exportThread") },
  "ledger import": { summary: "Take in the threads of openclaw acp", load: () => import("./ledger_import.ts") },
  "ledger prune": { summary: "Apply the limits now, or drop old threads", load: ledger("prune") },
  "agents init": { summary: "Set up coding agents for your chats", load: () => import("./agents_init.ts") },
  "agents serve": { summary: "Run coding agents for the gateway's chats", load: () => import("./agents_serve.ts") },
  "agents attach": { summary: "Join an editor to its sessions, on stdio", load: () => import("./agents_attach.ts") },
  "agents spawn": { summary: "Start a coding agent in a new session", load: agents("spawn") },
  "agents prompt": { summary: "Give a session a task", load: agents("prompt") },
  "agents steer": { summary: "Redirect a session's running task", load: agents("steer") },
  "agents model": { summary: "Show or set a session's model", load: agents("model") },
  "agents mode": { summary: "Show or set the agent's mode", load: agents("mode") },
  "agents sessions": { summary: "List the open sessions", load: agents("sessions") },
  "agents status": { summary: "List the open sessions, or show one", load: agents("status") },
  "agents diff": { summary: "Print what a session's last run changed", load: agents("diff") },
  "agents undo": { summary: "Take back what that run changed", load: agents("undo") },
  "agents cancel": { summary: "Cancel a session's tasks", load: agents("cancel") },
  "agents close": { summary: "End a session and its agent", load: agents("close") },
  "agents bind": { summary: "Give a chat's conversation to a session", load: agents("bind") },
  "agents unbind": { summary: "Give it back to the gateway's agent", load: agents("unbind") },
  "agents doctor": { summary: "Check the running server", load: agents("doctor") },
};
