/** Configuration for the editors that take it as code. */
import type { Argv } from "../settings/executable.ts";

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
export function codeCompanionSnippet(argv: Argv): string {
  return `require("codecompanion").setup({
  adapters = {
    acp = {
      claw = function()
        return require("codecompanion.adapters").extend("opencode", {
          name = "claw",
          formatted_name = "OpenClaw",
          commands = { default = { ${argv.map(luaString).join(", ")} } },
        })
      end,
    },
  },
  interactions = { chat = { adapter = "claw" } },
})`;
}

export function agentShellSnippet([command, ...args]: Argv): string {
  return `(with-eval-after-load 'agent-shell
  (add-to-list 'agent-shell-agent-configs
               (agent-shell-make-agent-config
                :identifier 'claw
                :mode-line-name "OpenClaw"
                :buffer-name "OpenClaw"
                :shell-prompt "Claw> "
                :shell-prompt-regexp "Claw> "
                :client-maker (lambda (buffer)
                                (agent-shell--make-acp-client
                                 :command ${lispString(command)}
                                 :command-params '(${args.map(lispString).join(" ")})
                                 :context-buffer buffer)))))`;
}
