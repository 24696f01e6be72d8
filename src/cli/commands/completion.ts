import { Failure } from "../../common/errors.ts";
import type { Command, CommandTable } from "../command.ts";
import { candidatesFor } from "../completion/candidates.ts";
import { linesOf, SCRIPTS } from "../completion/shells.ts";

const SHELLS = [...SCRIPTS.keys()];

export const completionOf = (commands: CommandTable): Command => ({
  usage: `completion ${SHELLS.join("|")}`,
  about: "Prints the script that lets a shell complete commands, flags and their values.",
  flags: {
    for: { value: "WORDS...", greedy: true, help: "List what may complete this command line. The scripts call it" },
  },
  examples: [
    `echo 'eval "$(claw-acp completion bash)"' >> ~/.bashrc`,
    `echo 'eval "$(claw-acp completion zsh)"' >> ~/.zshrc`,
    "claw-acp completion fish > ~/.config/fish/completions/claw-acp.fish",
  ],
  operands: 1,

  async plan(flags) {
    const lines = flags.has("for")
      ? linesOf(await candidatesFor(flags.all("for").slice(1), commands))
      : [scriptFor(flags.positionals[0])];
    if (lines.length > 0) console.log("%s", lines.join("\n"));
    return [];
  },
});

function scriptFor(shell = ""): string {
  const script = SCRIPTS.get(shell.toLowerCase());
  if (script) return script;
  const reason = shell ? "completion does not know that shell." : "completion needs a shell's name.";
  throw new Failure("usage", reason, `Use one of: ${SHELLS.join(", ")}.`);
}
