import assert from "node:assert/strict";
import { EDITORS, type Machine } from "../../../../src/settings/setup/editors.ts";
import { withAgent } from "../../../../src/settings/setup/settings_text.ts";

const ENTRY = { section: "agents", name: "claw", fields: { argv: "new" }, conflicting: ["command"] };
const ADDED = '  "agents": {\n    "claw": {\n      "argv": "new"\n    }\n  }';

const EDITS = [
  { rule: "fills an empty file", before: "", after: `{\n${ADDED}\n}\n` },
  { rule: "writes below a file's only comment", before: "// Mine", after: `// Mine\n{\n${ADDED}\n}\n` },
  {
    rule: "leaves a comment beside its setting",
    before: '{\n  "a":  [1,2] // Why\n}',
    after: `{\n${ADDED},\n  "a":  [1,2] // Why\n}`,
  },
  {
    rule: "indents as the file does, and keeps other agents",
    before: '{\n\t"agents": {\n\t\t"other": {},\n\t},\n}',
    after: '{\n\t"agents": {\n\t\t"claw": {\n\t\t\t"argv": "new"\n\t\t},\n\t\t"other": {},\n\t},\n}',
  },
  {
    rule: "keeps the user's fields and comments in the entry",
    before: '{ "agents": { "claw": { "env": { "A": "1" }, /* Mine */ "argv": "old" } } }',
    after: '{ "agents": { "claw": { "env": { "A": "1" }, /* Mine */ "argv": "new" } } }',
  },
  {
    rule: "drops a field that the editor would refuse",
    before: `{\n${ADDED.replace('"argv": "new"', '"command": "old"')}\n}`,
    after: `{\n${ADDED}\n}`,
  },
];
for (const { rule, before, after } of EDITS) {
  Deno.test(`withAgent() ${rule}`, () => {
    assert.equal(withAgent(before, ENTRY), after);
    assert.equal(withAgent(after, ENTRY), after);
  });
}

const UNEDITABLE: [text: string, message: RegExp][] = [
  ['{\r\n"a": 1', /line 2 is not valid JSON \(close brace expected\)/],
  ["{} {}", /line 1 is not valid JSON/],
  ["[]", /line 1 needs an object, to hold "agents"/],
  ['{\n"agents": null}', /line 2 needs an object, to hold "claw"/],
  ['{"agents": {"claw": "x"}}', /needs an object, to hold "argv"/],
  ['{"agents": {}, "agents": {}}', /"agents" twice/],
];
for (const [text, message] of UNEDITABLE) {
  Deno.test(`withAgent() refuses ${JSON.stringify(text)}`, () => assert.throws(() => withAgent(text, ENTRY), message));
}

const WINDOWS = { USERPROFILE: "C:\\Users\\me" };
const PLACES: ["zed" | "vscode" | "jetbrains" | "acpx", Machine["os"], Record<string, string>, string][] = [
  ["zed", "linux", { XDG_CONFIG_HOME: "/config" }, "/config/zed/settings.json"],
  ["zed", "linux", { XDG_CONFIG_HOME: "relative" }, "/home/me/.config/zed/settings.json"],
  ["zed", "darwin", { XDG_CONFIG_HOME: "/config" }, "/home/me/.config/zed/settings.json"],
  ["zed", "windows", { ...WINDOWS, APPDATA: "D:\\Roaming" }, "D:\\Roaming\\Zed\\settings.json"],
  ["zed", "windows", WINDOWS, "C:\\Users\\me\\AppData\\Roaming\\Zed\\settings.json"],
  ["vscode", "linux", { XDG_CONFIG_HOME: "/config" }, "/config/Code/User/settings.json"],
  ["vscode", "darwin", { XDG_CONFIG_HOME: "/config" }, "/home/me/Library/Application Support/Code/User/settings.json"],
  ["vscode", "windows", WINDOWS, "C:\\Users\\me\\AppData\\Roaming\\Code\\User\\settings.json"],
  ["jetbrains", "darwin", {}, "/home/me/.jetbrains/acp.json"],
  ["jetbrains", "windows", WINDOWS, "C:\\Users\\me\\.jetbrains\\acp.json"],
  ["acpx", "windows", WINDOWS, "C:\\Users\\me\\.acpx\\config.json"],
];
for (const [editor, os, variables, path] of PLACES) {
  Deno.test(`${editor} on ${os} with ${JSON.stringify(variables)} reads ${path}`, () => {
    assert.equal(EDITORS[editor].settingsFile({ os, home: "/home/me", variable: (name) => variables[name] }), path);
  });
}

Deno.test("VS Code's entry is quoted for the shell that starts it on Windows", () => {
  const argv = ["C:\\Program Files\\claw-acp.exe", "--agent", 'a "b"', "--ledger-dir", "D:\\R&D\\"];
  assert.deepEqual(EDITORS.vscode.entry(argv, undefined, "windows").fields, {
    command: '"C:\\Program Files\\claw-acp.exe"',
    args: ["--agent", '"a ""b"""', "--ledger-dir", '"D:\\R&D\\\\"'],
  });
});
