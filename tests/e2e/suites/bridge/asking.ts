import type * as acp from "@agentclientprotocol/sdk/unstable";
import assert from "node:assert/strict";
import { existsSync } from "node:fs";
import { join } from "node:path";
import { choose, messageText, RpcError } from "../../../../harness/mod.ts";
import { exec, type Scene, textBlock } from "./scene.ts";

/** Wants approval for any path with "gated" in it. */
export const GATE_PLUGIN = `function register(api) {
  api.on("before_tool_call", ({ params }) => {
    if (!String(params.path).includes("gated")) return;
    const timeoutMs = params.path.includes("briefly") ? 1000 : 60000;
    const allowedDecisions = ["allow-once", "deny"];
    return { requireApproval: { title: "Open the gate", description: "It is guarded.", allowedDecisions, timeoutMs } };
  });
}`;

const never = () => new Promise(() => {});

const REFUSALS: Record<string, (request: acp.RequestPermissionRequest) => unknown> = {
  "a denial": choose("reject_once"),
  "a malformed reply": () => ({ outcome: "allow-once" }),
  "an error": () => Promise.reject(new RpcError(-32603, "The dialog crashed")),
};

export async function askingSteps(t: Deno.TestContext, scene: Scene): Promise<void> {
  const { plain, rich, bench } = scene;
  const inProject = (name: string) => join(bench.project, name);
  const answerWith = (handler: (request: never) => unknown) => plain.handlers["session/request_permission"] = handler;
  const withdrawals = () => plain.received("$/cancel_request").length;

  await t.step("an approval shows the command on its tool call, with only the allowed choices", async () => {
    const thread = await scene.open();
    answerWith(choose("allow_once"));
    const command = `touch ${inProject("allowed")}`;
    await thread.play({ tools: [exec(command)] });
    const [{ toolCall, options }] = thread.permissionRequests as [acp.RequestPermissionRequest];
    assert.deepEqual([toolCall.title, toolCall.toolCallId], [command, thread.toolCalls[0]?.toolCallId]);
    assert.deepEqual(options.map(({ kind }) => kind), ["allow_once", "reject_once"]);
    assert.ok(existsSync(inProject("allowed")));
  });

  for (const [reply, handler] of Object.entries(REFUSALS).slice(0, scene.isOldest ? 1 : undefined)) {
    await t.step(`after ${reply}, the command does not run and the turn goes on`, async () => {
      const thread = await scene.open();
      answerWith(handler);
      const ending = await thread.play({ tools: [exec(`touch ${inProject("refused")}`)] }, { text: reply });
      assert.deepEqual([ending.stopReason, thread.toolCalls.at(-1)?.status], ["end_turn", "failed"]);
      assert.ok(thread.answer.includes(reply));
      assert.ok(!existsSync(inProject("refused")));
    });
  }

  await t.step("an approval that another window gives is withdrawn here", async () => {
    const thread = await scene.open();
    answerWith(never);
    const [asked, withdrawn] = [thread.permissionRequests.length, withdrawals()];
    const ending = thread.play({ tools: [exec(`touch ${inProject("elsewhere")}`)] });
    await plain.until(() => thread.permissionRequests.length > asked);
    await scene.load(thread, rich);
    assert.deepEqual(await ending, { stopReason: "end_turn" });
    assert.equal(withdrawals(), withdrawn + 1);
    assert.ok(existsSync(inProject("elsewhere")));
  });

  const write = (name: string) => ({ tools: [{ name: "write", args: { path: inProject(name), content: "x\n" } }] });

  await t.step("a plugin's approval shows its own words", async () => {
    const gated = await scene.open();
    answerWith(choose("allow_once"));
    await gated.play(write("gated.txt"));
    const asked = gated.permissionRequests.map(({ toolCall }) => [toolCall.title, toolCall.content?.at(-1)]);
    assert.deepEqual(asked, [["Open the gate", textBlock("It is guarded.")]]);
    assert.ok(existsSync(inProject("gated.txt")));
  });

  await t.step("an approval that expires stops waiting", async () => {
    const gated = await scene.open();
    answerWith(never);
    const withdrawn = withdrawals();
    await gated.play(write("gated-briefly.txt"));
    assert.deepEqual([gated.toolCalls.at(-1)?.status, withdrawals()], ["failed", withdrawn + 1]);
    assert.ok(!existsSync(inProject("gated-briefly.txt")));
  });

  if (scene.isOldest) return;
  const question = { id: "db", header: "DB", question: "Which one?", options: [{ label: "Pg" }, { label: "Lite" }] };
  const ask = { tools: [{ name: "tool_call", args: { id: "ask_user", args: { questions: [question] } } }] };
  const toolReply = () => messageText(scene.gateway.modelRequests.at(-1)!.messages.findLast((m) => m.role === "tool")!);

  await t.step("a question becomes a form, whose answer reaches the model", async () => {
    rich.handlers["elicitation/create"] = () => ({ action: "accept", content: { "db-other": "Duck" } });
    const asking = await scene.open(rich);
    await asking.play(ask);
    assert.match(toolReply(), /Duck/);
    assert.deepEqual(asking.toolCalls.map(({ name, status }) => [name, status]), [["ask_user", "completed"]]);
  });

  await t.step("without forms, a question becomes choices", async () => {
    const asking = await scene.open();
    answerWith(({ options }: acp.RequestPermissionRequest) => ({
      outcome: { outcome: "selected", optionId: options.find(({ name }) => name === "Lite")?.optionId },
    }));
    await asking.play(ask).finally(() => answerWith(choose("allow_once")));
    assert.match(toolReply(), /Lite/);
  });
}
