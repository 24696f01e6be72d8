import { Failure } from "../../common/errors.ts";
import { onlyFiles } from "../../sandbox/grants.ts";
import { buildLock, refuseIfLocked } from "../../sandbox/lock.ts";
import { attachArgs } from "./agents_attach.ts";
import type { Command } from "../command.ts";
import type { FlagTable } from "../../common/flags.ts";
import { inert, inertJson } from "../../terminal/inert.ts";
import { EDITOR_FLAGS } from "../../settings/bridge_flags.ts";
import { SECRET_FLAGS } from "../../settings/connection.ts";
import { type Argv, lastingArgv } from "../../settings/executable.ts";
import { homeFolder, variable } from "../../settings/files.ts";
import { bridgeArgs } from "../../settings/setup/bridge_args.ts";
import { type CodeEditor, EDITORS, type JsonEditor } from "../../settings/setup/editors.ts";
import { locateSettings } from "../../settings/setup/settings_file.ts";
import { didYouMean } from "../../common/suggest.ts";

const NAMES = Object.keys(EDITORS);
const AGENTS_NAME = "Coding agents";

const REFUSED_FLAGS: FlagTable = Object.fromEntries(
  SECRET_FLAGS.map((name) => [name, { ...EDITOR_FLAGS[name], help: `Refused here: use --${name}-file` }]),
);

export const command: Command = {
  usage: `setup ${NAMES.join("|")} [flags]`,
  about: "Prints the configuration that makes an editor start this executable, with the bridge's flags that you give.",
  flags: {
    write: { help: "Edit the editor's settings file in place (all but neovim and emacs)" },
    name: { value: "NAME", help: "What the editor calls this entry. Another name makes a second entry" },
    agents: { help: `Start "agents attach" in place of the bridge, as the entry "${AGENTS_NAME}"` },
    ...EDITOR_FLAGS,
    ...REFUSED_FLAGS,
  },
  examples: [
    "claw-acp setup zed --write",
    "claw-acp setup jetbrains --url wss://gateway.example.com --token-file ~/.claw-token --write",
    "claw-acp setup neovim --agent work",
    "claw-acp setup zed --name Work --agent work --write",
    "claw-acp setup zed --agents --write",
  ],
  operands: 1,

  plan(flags) {
    const editor = editorNamed(flags.positionals[0]);
    if (flags.has("mcp")) refuseIfLocked("would refuse to start with --mcp", "Leave it out.");
    if (flags.has("local") && !buildLock()?.localDir) {
      refuseIfLocked("would refuse to start with --local", "Leave it out.");
    }
    const attaches = flags.has("agents");
    const argv: Argv = [...lastingArgv(), ...attaches ? attachArgs(flags, EDITOR_FLAGS) : bridgeArgs(flags)];
    const name = checkedName(flags.text("name")) ?? (attaches ? AGENTS_NAME : undefined);
    if ("snippet" in editor) {
      const { snippet, whereItGoes, howToStart } = editor;
      if (!flags.has("write")) return print(snippet(argv, name), `Add this to ${whereItGoes}. ${howToStart(name)}`);
      const remedy = `Leave out --write, and add the snippet to ${whereItGoes}.`;
      throw new Failure("usage", "That editor is configured in code, which setup does not edit.", remedy);
    }
    const path = editor.settingsFile({ os: Deno.build.os, home: homeFolder(), variable });
    const [entry, advice] = [editor.entry(argv, name, Deno.build.os), editor.howToStart(name)];
    if (!flags.has("write")) {
      const snippet = inertJson({ [entry.section]: { [entry.name]: entry.fields } }, 2);
      return print(snippet, `Add this to ${path}, or let --write do it. ${advice}`);
    }
    refuseIfLocked(`cannot edit ${path}`, "Leave out --write.");
    const file = locateSettings(path);
    return [{ name: "setup", input: { file, entry, advice }, grants: onlyFiles(file.path, file.staging) }];
  },
};

/** A name also becomes a Lisp symbol, a Lua key and a word on a command line. */
function checkedName(typed: string | undefined): string | undefined {
  const name = typed?.trim().normalize("NFC");
  if (name === undefined || /^[\p{L}\p{N}][\p{L}\p{M}\p{N} ()._-]{0,39}$/u.test(name)) return name;
  const remedy = "Use up to 40 letters, digits, spaces and ( ) . _ -, with a letter or a digit first.";
  throw new Failure("usage", "--name cannot be that.", remedy);
}

function editorNamed(typed?: string): JsonEditor | CodeEditor {
  const [, editor] = Object.entries(EDITORS).find(([name]) => name === typed?.toLowerCase()) ?? [];
  if (editor) return editor;
  const remedy = (typed && didYouMean(typed, NAMES)) || `Use one of: ${NAMES.join(", ")}.`;
  throw new Failure("usage", typed ? "setup does not know that editor." : "setup needs an editor's name.", remedy);
}

/** The advice is kept apart from the snippet, which may be on its way to a file or the clipboard. */
function print(snippet: string, advice: string): [] {
  console.log("%s", snippet);
  console.error("%s", inert(advice));
  return [];
}
