/** What each editor must be told in order to start the bridge, and where it keeps that. */
import { posix, win32 } from "node:path";
import type { Argv } from "../executable.ts";

const USUAL_NAME = "OpenClaw";

export interface Machine {
  os: typeof Deno.build.os;
  home: string;
  variable(name: string): string | undefined;
}

/** One agent in a JSON settings file: `{ [section]: { [name]: fields } }`. */
export interface EditorEntry {
  section: string;
  name: string;
  fields: Record<string, string | string[]>;
  /** Fields that the editor refuses beside those. */
  conflicting?: string[];
}

export interface JsonEditor {
  settingsFile(machine: Machine): string;
  entry(argv: Argv, name: string | undefined, os: Machine["os"]): EditorEntry;
  howToStart(name?: string): string;
}

/** It is configured by a program, which only its author can safely change. */
export interface CodeEditor {
  snippet(argv: Argv, name?: string): string;
  whereItGoes: string;
  howToStart(name?: string): string;
}

const pathsOf = ({ os }: Machine) => os === "windows" ? win32 : posix;

/** Git Bash sets a `HOME` of its own, which Windows programs ignore. */
function inHome(machine: Machine, ...names: string[]): string {
  const profile = machine.os === "windows" ? machine.variable("USERPROFILE") : undefined;
  return pathsOf(machine).join(profile ?? machine.home, ...names);
}

/** Where programs keep their settings. `onMac` is from the home folder, and is each program's own choice. */
function configFolder(machine: Machine, onMac: string): string {
  const { os, variable } = machine;
  if (os === "windows") return variable("APPDATA") ?? inHome(machine, "AppData", "Roaming");
  if (os === "darwin") return inHome(machine, onMac);
  const moved = variable("XDG_CONFIG_HOME");
  return moved && posix.isAbsolute(moved) ? moved : inHome(machine, ".config");
}

/** As one word for cmd.exe, and for the program that it starts. */
function cmdWord(word: string): string {
  return /[\s"&|<>^(),;=]/.test(word) ? `"${word.replace(/(\\*)("|$)/g, "$1$1$2$2")}"` : word;
}

export const EDITORS = {
  zed: {
    settingsFile: (machine) =>
      pathsOf(machine).join(
        configFolder(machine, ".config"),
        machine.os === "windows" ? "Zed" : "zed",
        "settings.json",
      ),
    entry: ([command, ...args], name = USUAL_NAME) => ({
      section: "agent_servers",
      name,
      fields: { type: "custom", command, args },
    }),
    howToStart: (name = USUAL_NAME) => `In Zed's agent panel, start a new ${name} thread.`,
  },
  vscode: {
    settingsFile: (machine) =>
      pathsOf(machine).join(configFolder(machine, "Library/Application Support"), "Code", "User", "settings.json"),
    entry(argv, name = USUAL_NAME, os) {
      // On Windows, the extension hands the words to a shell as they are.
      const [command = "", ...args] = os === "windows" ? argv.map(cmdWord) : argv;
      return { section: "acp.agents", name, fields: { command, args } };
    },
    howToStart: (name = USUAL_NAME) =>
      `With the extension formulahendry.acp-client, run "ACP: Connect to Agent" and choose ${name}.`,
  },
  jetbrains: {
    settingsFile: (machine) => inHome(machine, ".jetbrains", "acp.json"),
    entry: ([command, ...args], name = USUAL_NAME) => ({ section: "agent_servers", name, fields: { command, args } }),
    howToStart: (name = USUAL_NAME) => `In the IDE's AI Chat, choose the agent ${name}.`,
  },
  neovim: {
    snippet: codeCompanionSnippet,
    whereItGoes: "your setup of CodeCompanion",
    howToStart: (name) => `Open a chat with :CodeCompanionChat${name ? ` adapter=${adapterKey(name)}` : ""}.`,
  },
  emacs: {
    snippet: agentShellSnippet,
    whereItGoes: "your Emacs init file",
    howToStart: (name = USUAL_NAME) => `Run M-x agent-shell, and choose ${name}.`,
  },
  acpx: {
    settingsFile: (machine) => inHome(machine, ".acpx", "config.json"),
    entry: (argv, name = "claw") => ({ section: "agents", name, fields: { argv }, conflicting: ["command", "args"] }),
    howToStart: (name = "claw") => `Try: acpx ${/[ ()]/.test(name) ? `"${name}"` : name} exec "Say hello"`,
  },
} satisfies Record<string, JsonEditor | CodeEditor>;

/** What code calls the entry with this name. The prefix keeps it from replacing one of the editor's own. */
function adapterKey(name: string): string {
  return name === USUAL_NAME ? "claw" : `claw_${name.toLowerCase().match(/[\p{L}\p{M}\p{N}]+/gu)?.join("_")}`;
}

/** Lua's portable escape is a byte in decimal. Three digits keep a digit that follows out of it. */
function luaString(text: string): string {
  const escape = (byte: number) => `\\${String(byte).padStart(3, "0")}`;
  return quoted(text, (control) => Array.from(new TextEncoder().encode(control), escape).join(""));
}

function lispString(text: string): string {
  return quoted(text, (control) => `\\u${control.charCodeAt(0).toString(16).padStart(4, "0")}`);
}

function quoted(text: string, escapeControl: (control: string) => string): string {
  return `"${text.replace(/["\\]/g, "\\$&").replace(/\p{Cc}/gu, escapeControl)}"`;
}

/** CodeCompanion has no bare ACP adapter to extend. The one for opencode adds nothing, and asks for no login. */
function codeCompanionSnippet(argv: Argv, name = USUAL_NAME): string {
  const key = adapterKey(name);
  const asDefault = name === USUAL_NAME ? `\n  interactions = { chat = { adapter = "${key}" } },` : "";
  return `require("codecompanion").setup({
  adapters = {
    acp = {
      ${/^\w+$/.test(key) ? key : `["${key}"]`} = function()
        return require("codecompanion.adapters").extend("opencode", {
          name = "${key}",
          formatted_name = ${luaString(name)},
          commands = { default = { ${argv.map(luaString).join(", ")} } },
        })
      end,
    },
  },${asDefault}
})`;
}

function agentShellSnippet([command, ...args]: Argv, name = USUAL_NAME): string {
  return `(with-eval-after-load 'agent-shell
  ;; Show a reopened thread's history. This holds for every agent.
  (setq agent-shell-session-restore-verbosity 'full)
  (add-to-list 'agent-shell-agent-configs
               (agent-shell-make-agent-config
                :identifier '${adapterKey(name)}
                :mode-line-name ${lispString(name)}
                :buffer-name ${lispString(name)}
                :shell-prompt "Claw> "
                :shell-prompt-regexp "Claw> "
                :client-maker (lambda (buffer)
                                (agent-shell--make-acp-client
                                 :command ${lispString(command)}
                                 :command-params '(${args.map(lispString).join(" ")})
                                 :context-buffer buffer)))))`;
}
