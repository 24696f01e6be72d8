/** What a bound Telegram topic is shown of a run: its progress, and requests with buttons. */
import assert from "node:assert/strict";
import { until } from "../../../harness/mod.ts";
import { OWNER, STRANGER } from "../../../harness/telegram.ts";

export async function postsSuite(step, telegram, bench): Promise<void> {
  const editsOf = ({ id }) => telegram.posts.filter((post) => post.method === "editMessageText" && post.id === id);
  const postWith = (topic, text) => telegram.posts.find((post) => post.topic === topic && post.text.includes(text));

  await step(
    "progress is edited in place, and a request with its diff is answered by a tap",
    async ({ configured: topic, count, shown }) => {
      const [one, two] = [bench.file("project/one.txt", "1"), bench.file("project/two.txt", "2")];
      telegram.say(OWNER, `read ${one}; await ${one}.seen; read ${two}; say All read.`, topic);
      await shown(topic, "one.txt");
      Deno.writeTextFileSync(`${one}.seen`, "");
      await shown(topic, "All read.");
      assert.match(editsOf(postWith(topic, "one.txt")).at(-1).text, /one\.txt[^]*two\.txt/);
      assert.equal(count(topic, "two.txt"), 0);

      telegram.say(OWNER, "edit tapped.txt", topic);
      await shown(topic, "Request #");
      const request = postWith(topic, "Request #");
      assert.match(request.text, /\n-a\n\+b\n/);
      telegram.tap(STRANGER, request, "Deny");
      await shown(topic, "is not allowed here");
      telegram.tap(OWNER, request, "Allow");
      await shown(topic, "Approved:");

      telegram.say(OWNER, "pick", topic);
      await shown(topic, "Which colour?");
      telegram.tap(OWNER, postWith(topic, "Which colour?"), "2. blue");
      await until(() => postWith(topic, "accept")?.text.includes("blue"));
      assert.equal(count(topic, "Denied"), 0);
    },
  );
}
