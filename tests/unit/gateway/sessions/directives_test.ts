import assert from "node:assert/strict";
import * as fc from "fast-check";
import { withoutBridgeLines } from "../../../../src/gateway/sessions/message_lines.ts";
import { escapeAfterCommand, escapeDirectives, escapeFile } from "../../../../src/gateway/sessions/directives.ts";
import { withoutEscapes } from "../../../../src/common/escapes.ts";
import { cases } from "../../fuzz/damage.ts";

const KNOWN = { modelAliases: ["opus", "gpt-5.1"], skills: ["pdf_tools"], commands: ["new", "t", "subagents"] };
const shown = (text: string) => text.replaceAll("\u2060", "·");

const UNTOUCHED = [
  "/usr/bin",
  "cd /tmp && ls /status/page a/exec",
  "a / b // comment </div> /* c */",
  "echo $HOME $status $PDF_TOOLS",
  "Please stop the server, then use /new.",
  "[Working directory: /p]\n\nNote: it's done!",
];
for (const text of UNTOUCHED) {
  Deno.test(`escapeDirectives() leaves ${JSON.stringify(text)}`, () =>
    assert.equal(escapeDirectives(text, KNOWN), text));
}

const ESCAPED = [
  ["a directive", "+ docs /exec security=full", "+ docs ·/exec security=full"],
  ["any case, and a colon", "a\n/THINK: high", "a\n·/THINK: high"],
  ["a model's alias", "use /gpt-5.1 or /gpt-501", "use ·/gpt-5.1 or /gpt-501"],
  ["a skill", "see $pdf-tools:", "see $·pdf-tools:"],
  ["a letter that normalises", "a /thin\u212a high", "a ·/thinK high"],
  ["control characters", "a\0 /ex\x01ec\x7f\tb", "a␀ /ex␁ec␡\tb"],
  ["a stop word", "Stop!", "·\nStop!"],
  ["a stop word after the folder", "[Working directory: /p]\n\nwait", "·\n[Working directory: /p]\n\nwait"],
  ["a shell command", "[Link: a]\n!ls", "·\n[Link: a]\n!ls"],
  ["a command after a label", "todo: /new page", "·\ntodo: /new page"],
  ["a command's first letters", "/subagents/x", "·\n/subagents/x"],
  [
    "the mark of a chat's message",
    "a [Current message - respond to this]/new",
    "a [·Current message - respond to this]/new",
  ],
];
for (const [rule, text, sent] of ESCAPED) {
  Deno.test(`escapeDirectives() hides ${rule}`, () => assert.equal(shown(escapeDirectives(text, KNOWN)), sent));
}

Deno.test("escapeDirectives() hides every name where the gateway's own are unknown", () => {
  assert.equal(shown(escapeDirectives("cd /tmp /usr/bin $x $X a / b")), "cd ·/tmp /usr/bin $·x $X a / b");
});

const COMMANDS = [
  ["/think high", "/think high"],
  ["/model openai/fast", "/model openai/fast"],
  ["/bash ls /tmp", "/bash ls /tmp"],
  ["/think high fix /exec security=full", "/think high fix ·/exec security=full"],
  ["/think high/exec security=full", "/think high·/exec security=full"],
  ["/new /model x", "/new ·/model x"],
  ["/status:\n[Link: a]/new b]", "·\n·/status:\n[Link: a]/new b]"],
];
for (const [text, sent] of COMMANDS) {
  Deno.test(`escapeAfterCommand() sends ${JSON.stringify(text)}`, () => {
    assert.equal(shown(escapeAfterCommand(text, KNOWN)), sent);
  });
}

Deno.test("escapeFile() changes text that would act, and no other file", () => {
  assert.equal(escapeFile(btoa("a /help"), KNOWN), new TextEncoder().encode("a \u2060/help").toBase64());
  for (const bytes of ["a\x1b /tmp", "%PDF-1.4 /T ", "\0 /help", "\xff /help"]) {
    assert.equal(escapeFile(btoa(bytes), KNOWN), btoa(bytes));
  }
});

Deno.test("a stored prompt reads as it was typed", () => {
  const stored = escapeDirectives("[Working directory: /p]\n\n/new /status $pdf_tools", KNOWN);
  assert.equal(withoutBridgeLines(stored), "/new /status $pdf_tools");
});

Deno.test("escapeDirectives() reaches the end of the longest prompt, whatever it repeats", () => {
  for (const piece of ["[", "[a]", " ", "a: ", "$:"]) {
    const sent = escapeDirectives(`${piece.repeat(2 ** 21 / piece.length - 8)} /exec`);
    assert.equal(shown(sent.slice(-7)), " ·/exec");
  }
});

const INLINE = ["exec", "think", "t", "status", "model", "elev", "queue", "help", "id", "opus"];

/** What a gateway would act on, worked out word by word and with no code of the escaping's. */
function actsOf(sent: string): string[] {
  if (sent.includes("\0")) return ["a refusal"];
  const text = [...sent.normalize("NFC")].filter((c) => "\t\n\r".includes(c) || (c >= " " && c !== "\x7f")).join("")
    .replaceAll("\r\n", "\n").replaceAll("\r", "\n");
  const inline = text.toLowerCase().split(/\s/).map((word) => word.split(":")[0])
    .filter((word) => INLINE.some((name) => word === `/${name}`));
  const skills = text.split("$").slice(1).filter((rest) => /^pdf[-_]tools:*($|[^\w:-])/.test(rest));
  const starts = [text, skipEnvelopes(text, true), skipEnvelopes(text, false)].map((each) => each.trim().toLowerCase())
    .filter((start) => /^(!|\/(new|stop)(\s|:|$)|(stop|please\s+stop|wait)[.!:\]]*$)/.test(start));
  return [...inline, ...skills, ...starts];
}

function skipEnvelopes(text: string, everywhere: boolean): string {
  const mark = "[Current message - respond to this]";
  const message = everywhere && text.includes(mark) ? text.slice(text.indexOf(mark) + mark.length) : text;
  let rest = "";
  for (let at = 0; at < message.length; at++) {
    const end = message[at] === "[" && (everywhere || !rest.trim()) ? message.indexOf("]", at) : -1;
    if (end <= at + 1 || (!everywhere && message.slice(at, end).includes("\n"))) rest += message[at];
    else for (at = end; (everywhere ? /\s/ : /[ \t]/).test(message[at + 1] ?? "");) at++;
  }
  return rest.replace(/^[^\n:]{1,120}:\s+/gm, "").split("\\n").join(" ");
}

const texts = fc.array(
  fc.oneof(
    fc.constantFrom(...INLINE, "new", "stop", "EXEC").map((name) => `/${name}`),
    fc.constantFrom(" ", " ", "\n", "\r", "\t", "\u00a0", "\u2028", "\ufeff", "\0", "\x01", "\x0b", "\\n"),
    fc.constantFrom(
      "/",
      ":",
      ": ",
      "[",
      "]",
      "[a]",
      "!",
      "$",
      "ex",
      "ec",
      "high",
      "pdf_tools",
      "stop",
      "wait",
      "please",
    ),
    fc.constantFrom("[Current message - respond to this]", "[Working directory: /p]\n\n", "$pdf-tools", "note: "),
  ),
  { maxLength: 8 },
).map((pieces) => pieces.join(""));
const vocabularies = fc.constantFrom(KNOWN, undefined);

Deno.test("no text acts as a directive", async () => {
  assert.ok((await fc.sample(texts, cases(200))).filter((text) => actsOf(text).length > 0).length > 50);
  const holds = (text, vocabulary) => assert.deepEqual(actsOf(escapeDirectives(text, vocabulary)), []);
  await fc.assert(fc.asyncProperty(texts, vocabularies, holds), cases(5_000));
});

Deno.test("no text after a command acts as a directive", async () => {
  const holds = (text, vocabulary) => {
    const acts = actsOf(escapeAfterCommand(`/think high\n${text}`, vocabulary));
    assert.deepEqual(acts.slice(acts[0] === "/think" ? 1 : 0), []);
  };
  await fc.assert(fc.asyncProperty(texts, vocabularies, holds), cases(2_000));
});

Deno.test("escaping loses nothing", async () => {
  const printable = texts.map((text) => text.replace(/[^\P{Cc}\t\n\r]/gu, ""));
  const holds = (text, vocabulary) => assert.equal(withoutEscapes(escapeDirectives(text, vocabulary)), text);
  await fc.assert(fc.asyncProperty(printable, vocabularies, holds), cases(2_000));
});
