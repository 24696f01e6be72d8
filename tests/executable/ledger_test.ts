import assert from "node:assert/strict";
import { join } from "node:path";
import { Workbench } from "../../harness/mod.ts";
import { Shelf, store, thread } from "../unit/ledger/shelf.ts";

/** A ledger as the first release wrote it. Every later release must open it, so it never changes. */
const FORMAT_1 = new URL("../unit/ledger/format-1.sqlite", import.meta.url);

const TIDY_UP = `# Tidy up

- Thread: 3f2a-tidy
- Gateway: ws://127.0.0.1:18789 (agent:main:acp-bridge:3f2a-tidy)
- Folder: /project

## User

Tidy up

[file:///project/a.txt]

## Agent

> First look.

- [x] Look
- [ ] Edit

~~~console
$ cat a.txt
~~~

~~~
old
~~~

**Edit a.txt**

~~~diff
@@ a.txt
-old
+new
~~~

Dine.

*Correction: this replaces the text above.*

Done.

## User

Again

## Agent

*The turn failed: No quota.*

## User

Stop

## Agent

*The turn was cancelled.*
`.replaceAll("~", "`");

Deno.test("the ledger commands", async (t) => {
  await using bench = new Workbench();
  using shelf = new Shelf();
  Deno.copyFileSync(FORMAT_1, shelf.path);
  const ledger = (...args) => bench.run(["ledger", ...args, "--ledger-dir", shelf.directory]);
  const json = async (...args) => JSON.parse((await ledger(...args, "--json")).stdout);

  async function assertFails(args, status, message) {
    const { code, stdout, stderr } = await ledger(...args);
    assert.deepEqual([code, stdout], [status, ""], stderr);
    assert.match(stderr, message);
  }

  await t.step("list gives the threads of format 1, newest first", async () => {
    assert.deepEqual((await ledger("list")).stdout.split("\n"), [
      "3f2a-tidy  2026-01-02T03:04  ws://127.0.0.1:18789  /project  Tidy up",
      "3f2b-old  2026-01-01T03:04  wss://office.example  /project  Older",
      "",
    ]);
  });

  await t.step("export gives every kind of event of format 1, by id, prefix or key", async () => {
    for (const id of ["3f2a-tidy", "3F2A", "agent:main:acp-bridge:3f2a-tidy"]) {
      assert.equal((await ledger("export", "--offline", id)).stdout, TIDY_UP);
    }
    const { turns } = await json("export", "--offline", "3f2", "--url", "wss://office.example/");
    const events = [{ type: "text_delta", channel: "answer", step: 0, offset: 0, text: "Hello." }];
    assert.deepEqual(turns, [{ id: "run-1", at: "2026-01-01T03:04:05.000Z", events }]);
  });

  await t.step("export says why it has no thread to give", async () => {
    await assertFails(["export"], 2, /needs a thread's id/);
    await assertFails(["export", "--offline", "3f2"], 2, /2 threads match/);
    await assertFails(["export", "--offline", "%"], 1, /has no thread "%"/);
  });

  await t.step("prune forgets old threads, applies the limits and shrinks the file", async () => {
    const writer = shelf.ledger();
    await store(writer, thread("recent", { updatedAt: Date.now() }), "x".repeat(3_000_000), "last");
    writer.close();
    assert.equal((await json("export", "--offline", "recent")).turns[0].events[0].text.length, 3_000_000);
    assert.deepEqual(await json("prune"), { threads: 0, events: 0 });
    assert.deepEqual(await json("prune", "--older-than", "1", "--ledger-max-events", "1"), { threads: 2, events: 1 });
    assert.match((await ledger("list")).stdout, /^recent .*\(incomplete\)\n$/);
    assert.ok(Deno.statSync(shelf.path).size < 100_000);
  });

  await t.step("export by key joins the threads of one session, in the order of their turns", async () => {
    const writer = shelf.ledger();
    for (const [id, turnIds] of [["first", [1, 3]], ["second", [2, 3]]]) {
      writer.saveThread(thread(id, { key: "agent:main:nightly" }));
      for (const n of turnIds) writer.append(id, `run-${n}`, { type: "turn_cancelled" }, Date.now() + n * 1000);
    }
    await writer.commit();
    writer.close();
    const turnsOf = async (name) => (await json("export", "--offline", name)).turns.map(({ id }) => id).join(" ");
    for (const key of ["agent:main:nightly", "Nightly"]) assert.equal(await turnsOf(key), "run-1 run-2 run-3");
    assert.equal(await turnsOf("first"), "run-1 run-3");
  });

  await t.step("a ledger from a newer release is refused and left untouched", async () => {
    using newer = shelf.sqlite();
    newer.exec("PRAGMA user_version = 99; PRAGMA wal_checkpoint(TRUNCATE)");
    const before = Deno.readFileSync(shelf.path);
    for (const args of [["list"], ["prune"], ["import", bench.file("any.json", "{}")]]) {
      await assertFails(args, 1, /newer claw-acp/);
    }
    assert.deepEqual([Deno.readFileSync(shelf.path), Deno.statSync(`${shelf.path}-wal`).size], [before, 0]);
  });

  await t.step("a damaged ledger is set aside, and that is said once", async () => {
    Deno.writeTextFileSync(shelf.path, "damaged ".repeat(100));
    const [first, second] = [await ledger("list"), await ledger("list")];
    assert.equal(Deno.readTextFileSync(first.stderr.match(/kept as (\S+),/)[1]), "damaged ".repeat(100));
    assert.deepEqual(second, { code: 0, stdout: "No threads are stored yet.\n", stderr: "" });
  });

  await t.step("the folder is made private, and one that cannot be made is named", async () => {
    await bench.run(["ledger", "list"]);
    assert.equal(Deno.statSync(join(bench.home, ".local/state/claw-acp")).mode & 0o777, 0o700);
    const { code, stderr } = await bench.run(["ledger", "list", "--ledger-dir", join(bench.file("file", ""), "in")]);
    assert.equal(code, 1);
    assert.match(stderr, /Cannot use .*file\/in\/ledger\.sqlite.*--ledger-dir/);
  });
});
