import { Failure } from "../../common/errors.ts";
import { isLocked } from "../../sandbox/lock.ts";
import type { Command, Job } from "../command.ts";
import type { FlagTable } from "../flags.ts";
import { inertJson } from "../output/terminal.ts";
import { EDITOR_FLAGS } from "../settings/bridge.ts";
import { type Argv, ownArgv } from "../settings/executable.ts";
import { homeFolder, variable } from "../settings/files.ts";
import { bridgeArgs, SECRET_FLAGS } from "../setup/bridge_args.ts";
import { type CodeEditor, EDITORS, type JsonEditor } from "../setup/editors.ts";
import { locateSettings } from "../setup/settings_file.ts";
import { didYouMean } from "../suggest.ts";

const NAMES = Object.keys(EDITORS);

const REFUSED_FLAGS: FlagTable = Object.fromEntries(
  SECRET_FLAGS.map((name) => [name, { ...EDITOR_FLAGS[name], help: `Refused here: use --${name}-file` }]),
);

export const command: Command = {
  usage: `setup ${NAMES.join("|")} [flags]`,
  about: "Prints the configuration that makes an editor start this executable, with the bridge's flags that you give.",
  flags: {
    write: { help: "Edit the editor's settings file in place (zed, jetbrains and acpx)" },
    ...EDITOR_FLAGS,
    ...REFUSED_FLAGS,
  },
  examples: [
    "claw-acp setup zed --write",
    "claw-acp setup jetbrains --url wss://gateway.example.com --token-file ~/.claw-token --write",
    "claw-acp setup neovim --agent work",
  ],
  operands: 1,

  plan(flags) {
    const editor = editorNamed(flags.positionals[0]);
    if (flags.has("mcp") && isLocked()) {
      throw new Failure("usage", "This build is locked, and would refuse to start with --mcp.", "Leave it out.");
    }
    const argv: Argv = [...ownArgv(), ...bridgeArgs(flags)];
    return [
      "snippet" in editor ? codeJob(editor, argv, flags.has("write")) : jsonJob(editor, argv, flags.has("write")),
    ];
  },
};

function editorNamed(typed?: string): JsonEditor | CodeEditor {
  const [, editor] = Object.entries(EDITORS).find(([name]) => name === typed?.toLowerCase()) ?? [];
  if (editor) return editor;
  const remedy = (typed && didYouMean(typed, NAMES)) || `Use one of: ${NAMES.join(", ")}.`;
  throw new Failure("usage", typed ? "setup does not know that editor." : "setup needs an editor's name.", remedy);
}

function codeJob({ snippet, whereItGoes, howToStart }: CodeEditor, argv: Argv, write: boolean): Job {
  if (!write) return printJob(snippet(argv), `Add this to ${whereItGoes}. ${howToStart}`);
  throw new Failure(
    "usage",
    "That editor is configured in code, which setup does not edit.",
    `Leave out --write, and add the snippet to ${whereItGoes}.`,
  );
}

function jsonJob(editor: JsonEditor, argv: Argv, write: boolean): Job {
  const path = editor.settingsFile({ os: Deno.build.os, home: homeFolder(), variable });
  const entry = editor.entry(argv);
  if (!write) {
    const snippet = inertJson({ [entry.section]: { [entry.name]: entry.fields } }, 2);
    return printJob(snippet, `Add this to ${path}, or let --write do it. ${editor.howToStart}`);
  }
  if (isLocked()) throw new Failure("usage", `This build is locked, and cannot edit ${path}.`, "Leave out --write.");
  const file = locateSettings(path);
  const grants = { read: [file.path, file.staging], write: [file.path, file.staging] };
  return { name: "setup", input: { file, entry, advice: editor.howToStart }, grants };
}

function printJob(snippet: string, advice: string): Job {
  return { name: "setup", input: { snippet, advice }, grants: {} };
}
