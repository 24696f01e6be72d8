import assert from "node:assert/strict";
import type { Scene, Thread } from "./scene.ts";

const PNG = "iVBORw0KGgoAAAANSUhEUgAAAAEAAAABCAYAAAAfFcSJAAAADUlEQVR42mP8z8BQDwAEhQGAhKmMIQAAAABJRU5ErkJggg==";

function picturesOf({ editor, id, toolCalls }: Thread) {
  const sent = editor.updates(id, "agent_message_chunk").map(({ content }) => content);
  const read = toolCalls.flatMap(({ content }) => content ?? []).flatMap((each) =>
    "content" in each ? each.content : []
  );
  return [sent, read].map((blocks) => blocks.flatMap((block) => block.type === "image" ? block.data : []));
}

export async function pictureSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  const { bench, plain, rich, isOldest } = scene;

  await t.step("pictures are drawn and other files are named, within the turn and on a load", async () => {
    const [path, table] = [bench.file("project/chart.png", ""), bench.file("project/table.csv", "a,b\n")];
    Deno.writeFileSync(path, Uint8Array.fromBase64(PNG));
    const thread = await scene.open(plain);
    await thread.play(
      { text: `Before.\nMEDIA:${path}`, tools: [{ name: "read", args: { path } }] },
      { text: `MEDIA:/absent/lost.png\nMEDIA:${table}\nMEDIA:${path}` },
    );
    for (const shown of [thread, await scene.load(thread, rich)]) {
      assert.deepEqual(picturesOf(shown), [isOldest ? [] : [PNG, PNG], [PNG]], shown.answer);
      assert.equal(shown.answer.match(/chart\.png \(/g)?.length, 2, shown.answer);
      assert.match(shown.answer, /File: table\.csv \(.*table\.csv on the gateway\)/);
      assert.match(shown.answer, /lost\.png.* Not shown: the gateway (could not attach|has not attached) it/);
      assert.doesNotMatch(shown.answer, /MEDIA:/);
    }
  });
}
