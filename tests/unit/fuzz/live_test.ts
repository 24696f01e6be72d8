/** What is read for other authors' turns, for old history, and from what is typed in a terminal. */
import assert from "node:assert/strict";
import * as fc from "fast-check";
import { assertMatchesSchema, Workbench } from "../../../harness/mod.ts";
import { promptUpdates } from "../../../src/acp/messages.ts";
import { COMMANDS } from "../../../src/cli/commands/mod.ts";
import { candidatesFor } from "../../../src/cli/completion/candidates.ts";
import { mentionedIn } from "../../../src/terminal/screen/mentions.ts";
import { Failure } from "../../../src/common/errors.ts";
import { displayMessage, storedRowOf } from "../../../src/gateway/sessions/display_rows.ts";
import { newReading, readRows } from "../../../src/thread/reading.ts";
import { changesIn } from "../../../src/thread/rewound.ts";
import { startOf, steerOf } from "../../../src/gateway/turns/authors.ts";
import { storedRows } from "../../../src/gateway/turns/rows.ts";
import { splitTurns } from "../../../src/gateway/turns/stored_turns.ts";
import { sessionSignalOf } from "../../../src/gateway/turns/signals.ts";
import { mediaPaths, visibleText } from "../../../src/gateway/turns/visible_text.ts";
import { assertDrawable, cases, damaged, damagedText, oddText } from "./damage.ts";

const ROOTS = { gateway: "/work", editor: "/work" };
const user = (content, fields) => ({ role: "user", content, timestamp: 1, idempotencyKey: "a:user", ...fields });
const answer = (content, fields) => ({ role: "assistant", content, stopReason: "stop", ...fields });
const STEER = user("No, the other one", { __openclaw: { id: "s", steerTargetRunId: "a" } });
const TURNS = [
  [
    user("See this", {
      __openclaw: { senderName: "A", media: [{ fileName: "a.png" }], transport: { channel: "telegram", clients: [] } },
    }),
    STEER,
    answer("Here.\nMEDIA: ./b.png", {
      openclawDisplayContent: [
        { type: "image", artifactId: "b", mimeType: "image/png", sizeBytes: 9 },
        { type: "attachment_error", attachment: { label: "c.pdf", code: "gone" } },
      ],
    }),
  ],
  [
    user("[OpenClaw exec completion]", { provenance: { kind: "internal_system", sourceTool: "exec" } }),
    answer("Done."),
  ],
  [answer("Green.", { openclawAutomation: {} })],
];

function assertStartIsDrawable(start): void {
  assert.match(start.author ?? "", /^[^\p{Cc}]*$/u, "A name must stay on its line");
  for (const update of [true, false].flatMap((asUser) => promptUpdates("id", start, asUser))) {
    assertMatchesSchema("SessionUpdate", update);
  }
}

function assertRowsAreDrawable(rows): void {
  const turns = splitTurns(storedRows.parse(rows));
  changesIn(turns, ROOTS);
  for (const turn of turns) {
    assertStartIsDrawable(startOf(turn, { namesWindows: true }));
    assertDrawable(readRows(newReading(ROOTS, true), turn.rows).filter(({ type }) => type !== "prompt_added"));
  }
}

Deno.test("fuzz: damaged turns of other authors draw only valid updates", () =>
  fc.assert(fc.property(damaged(TURNS), assertRowsAreDrawable), cases(1000)));

Deno.test("fuzz: damaged news of a session is read or passed over", () => {
  const frames = damaged([
    { event: "session.message", payload: { message: STEER } },
    { event: "sessions.changed", payload: { reason: "rewind", phase: "message" } },
  ]);
  return fc.assert(
    fc.property(frames, (frame) => {
      const signal = sessionSignalOf(frame);
      if (signal?.is === "steer") assertStartIsDrawable(steerOf(signal.row));
    }),
    cases(300),
  );
});

Deno.test("fuzz: damaged pages of old history draw only valid updates", () => {
  const { displayed } = JSON.parse(
    Deno.readTextFileSync(new URL("../../fixtures/transcripts/2026.9.6.json", import.meta.url)),
  );
  const holds = (messages) =>
    assertRowsAreDrawable(
      messages.flatMap((message) => displayMessage.safeParse(message).data ?? []).map((row) => storedRowOf(row, [])),
    );
  return fc.assert(fc.property(damaged([displayed], 8), holds), cases(100));
});

Deno.test("fuzz: a stored answer loses characters only, and names only files that it mentions", () => {
  const answers = damagedText([
    "[[reply_to:5]] Hi\nMEDIA: ./a.png\n<think>hm</think>`MEDIA: b.png`\n```\n<final>\n``` NO_REPLY",
  ]);
  const holds = (stored: string) => {
    let at = 0;
    for (const unit of visibleText(stored).split("")) assert.ok(at = stored.indexOf(unit, at) + 1);
    for (const path of mediaPaths(stored)) assert.ok(stored.includes(path));
  };
  return fc.assert(fc.property(answers, holds), cases(500));
});

Deno.test("fuzz: damaged mentions attach only a file that exists, or are refused", async () => {
  await using bench = new Workbench();
  bench.file("project/a b.txt", "text");
  const holds = (text: string) => {
    try {
      assert.ok(
        mentionedIn(text, bench.project).attachments.every((block) => JSON.stringify(block).includes("a%20b.txt")),
      );
    } catch (error) {
      if (!(error instanceof Failure)) throw error;
    }
  };
  await fc.assert(fc.property(damagedText(['See @"a b.txt", and @none or me@example.com']), holds), cases(300));
});

Deno.test("fuzz: any command line can be completed", () => {
  const word = fc.oneof(oddText, fc.constantFrom("run", "agents", "--format", "--url=", "-v", "--", "help"));
  const holds = async (words: string[]) => {
    const candidates = await candidatesFor(words, COMMANDS);
    assert.ok(typeof candidates === "string" || candidates.every(([word]) => typeof word === "string"));
  };
  return fc.assert(fc.asyncProperty(fc.array(word, { minLength: 1, maxLength: 4 }), holds), cases(300));
});
