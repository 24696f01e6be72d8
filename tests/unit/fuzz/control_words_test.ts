import assert from "node:assert/strict";
import * as fc from "fast-check";
import { controlOf, isControl } from "../../../src/agents/chat/inbound/control_words.ts";
import { Failure } from "../../../src/common/errors.ts";
import { cases, damagedText } from "./damage.ts";

const AGENTS = ["codex", "claude"];
const SAMPLES = [
  "/agent spawn codex —cwd “my shop” --thread --label=x fix it",
  "/agent@lab_bot steer --session 'a b' use tabs",
  "/agent approve always",
  "/agent approve",
  "/agent model “GPT 5”",
  "/agent close review",
];

Deno.test("fuzz: a damaged control word is read or refused, and only an exact one approves", () => {
  const holds = (text) => {
    if (!isControl(text)) return;
    let control;
    try {
      control = controlOf(text, AGENTS);
    } catch (error) {
      return assert.ok(error instanceof Failure && error.kind === "usage", error);
    }
    if (control.word === "decide") assert.match(text, /^\s*\S+\s+approve(\s+always)?\s*$/i);
    const words = control.task ?? control.text;
    if (words !== undefined) assert.ok(words && text.trimEnd().endsWith(words));
  };
  return fc.assert(fc.property(damagedText(SAMPLES), holds), cases(2000));
});

Deno.test("fuzz: a spawn means the same from any keyboard, and its task arrives unchanged", () => {
  const dash = fc.constantFrom("--", "—", "–", "—-", "−");
  const quotes = fc.constantFrom('""', "“”", "„“", "””", "«»", "''", "‘’");
  const folder = fc.stringMatching(/^[\w~/][\w ./é-]{0,12}$/);
  const task = fc.string({ unit: "binary", minLength: 1 }).map((text) => text.trim()).filter(Boolean);
  const holds = (dash, [open, close], gap, cwd, task) => {
    const text = ["/agent", "spawn", "codex", `${dash}cwd`, open + cwd + close, dash, task].join(gap);
    const control = controlOf(text, AGENTS);
    assert.deepEqual([control.agentId, control.cwd, control.task], ["codex", cwd, task]);
  };
  return fc.assert(
    fc.property(dash, quotes, fc.constantFrom(" ", "  ", "\n", "\u00a0"), folder, task, holds),
    cases(500),
  );
});
