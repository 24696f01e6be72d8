/** Configuration for the editors that take it as code. */
import type { Argv } from "../executable.ts";

export const USUAL_NAME = "OpenClaw";

/** What code calls the entry with this name. The prefix keeps it from replacing one of the editor's own. */
export function adapterKey(name: string): string {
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
export function codeCompanionSnippet(argv: Argv, name = USUAL_NAME): string {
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

export function agentShellSnippet([command, ...args]: Argv, name = USUAL_NAME): string {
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
