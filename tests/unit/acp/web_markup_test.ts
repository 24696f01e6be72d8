import assert from "node:assert/strict";
import { clientOf } from "../../../src/acp/clients.ts";
import { Editor } from "../../../src/acp/editor.ts";
import { directTo, TurnView } from "../../../src/acp/turn_view.ts";
import { WebMarkup } from "../../../src/turn/web_markup.ts";

const delta = (offset, text, channel = "answer") => ({ type: "text_delta", channel, step: 0, offset, text });
const END = { type: "turn_completed", reason: "end_turn" };
const DETAILS = "<details><summary>Log</summary>\nBoom\n</details>";
const EMBED = '[embed ref="cv_1" title="Status" height="320" /]';
const PAGE = "(Shown only in OpenClaw's Control UI: Status)";
const LONG = `${"word ".repeat(20)}end`;

const ANSWERS = [
  ["a disclosure", `See:\n${DETAILS}`, "See:\n\n**Log**\n\nBoom\n"],
  ["one on a line", "<details open><summary><b>A</b></summary>b</details>\nc", "\n**A**\nb\nc"],
  ["a summary on its own line", "<details>\n<summary>A</summary>\nb", "\n\n**A**\n\nb"],
  ["an embed", `a\n${EMBED}\nb`, `a\n${PAGE}\nb`],
  ["tags after a code block", `~~~\n\`\`\`\n~~~\n${EMBED}`, `~~~\n\`\`\`\n~~~\n${PAGE}`],
  ["tags in a code block", `\`\`\`\`html\n\`\`\`\n${DETAILS}\n${EMBED}\n\`\`\`\``],
  ["one with attributes", '<details class="a">\nb\n</details>', "\nb\n"],
  ["a sentence that begins with a tag", "<details> and `<summary>` are the tags."],
  ["tags in indented code, and in a list's", "    <summary>a</summary>\n- ```\n  <details>\n  ```"],
  ["an embed after a long line", `${LONG}\n${EMBED}\n${LONG}`, `${LONG}\n${PAGE}\n${LONG}`],
  ["a long summary", `<summary>${LONG}</summary>\nb`, `\n**${LONG}**\n\nb`],
  ["tags after a long fence", `\`\`\`${LONG}\n${EMBED}`],
  ["tags in a sentence", "Use `<details>` or <summary> here."],
  ["lines that only begin alike", "<div>\n[embed this](a)\n  [e\n<det"],
];
for (const [what, answer, expected = answer] of ANSWERS) {
  Deno.test(`WebMarkup ${expected === answer ? "keeps" : "rewrites"} ${what}, however it is cut`, () => {
    for (let size = 1; size <= answer.length; size++) {
      const markup = new WebMarkup(false);
      const deltas = answer.matchAll(new RegExp(`[^]{1,${size}}`, "g")).map((piece) => delta(piece.index, piece[0]));
      let shown = "";
      for (const { offset, text } of [...deltas, END].flatMap((event) => markup.take(event)).slice(0, -1)) {
        assert.equal(offset, shown.length);
        shown += text;
      }
      assert.equal(shown, expected);
    }
  });
}

Deno.test("WebMarkup rewrites the end of a long line of tags that a thought has interrupted", () => {
  const markup = new WebMarkup(false);
  const start = `<details><summary>A</summary>${LONG}`;
  const events = [delta(0, start), delta(0, "Hm.", "thought"), delta(start.length, "</details>"), END];
  assert.doesNotMatch(events.flatMap((event) => markup.take(event)).map(({ text }) => text).join(""), /details/);
});

Deno.test("WebMarkup holds back neither ordinary text nor thinking, and rewrites a correction", () => {
  const markup = new WebMarkup(false);
  for (const event of [delta(0, "a <"), delta(3, "\n[x"), delta(0, DETAILS, "thought")]) {
    assert.deepEqual(markup.take(event), [event]);
  }
  const correction = { type: "block_final", channel: "answer", step: 0, text: EMBED };
  assert.deepEqual(markup.take(correction), [{ ...correction, text: PAGE }]);
});

for (
  const [name, keepsDetails] of [["zed", false], ["agent-shell", false], ["CodeCompanion", false], ["claw-acp", true], [
    "vscode-acp-client",
    true,
  ]]
) {
  Deno.test(`${name} is shown no embed, and ${keepsDetails ? "is left" : "no"} <details>, while all is stored`, () => {
    let shown = "";
    const client = { notify: (_, { update }) => Promise.resolve(shown += update.content.text) };
    const editor = new Editor(client, clientOf({ protocolVersion: 1, clientInfo: { name, version: "1" } }), "s");
    const view = new TurnView("t", editor, directTo(editor, false));
    const events = [delta(0, `${EMBED}\n${DETAILS}`), END];
    assert.deepEqual(events.flatMap((event) => view.show(event)), events);
    assert.equal(shown, `${PAGE}\n${keepsDetails ? DETAILS : "\n**Log**\n\nBoom\n"}`);
  });
}
