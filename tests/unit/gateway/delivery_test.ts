import assert from "node:assert/strict";
import { checkDelivery } from "../../../src/gateway/posts/delivery.ts";

/** Gives the chats that the check has posted to. */
async function check(to, by = "gateway") {
  const posted = [];
  const replies = {
    "channels.status": () => ({ channelAccounts: { telegram: [{}] } }),
    "conversations.list": () => ({ conversations: [{ target: "telegram:100" }, { target: "-7:topic:1" }] }),
    send: () => to === "404" ? Promise.reject(new Error("chat not found")) : posted.push(to),
  };
  const gateway = {
    ready: () => ({ auth: { scopes: ["operator.admin"] } }),
    call: (method) => Promise.resolve(replies[method]()),
  };
  const delivery = { channel: "telegram", to, by };
  for (const _prompt of [1, 2]) await checkDelivery(gateway, delivery, "agent:main:nightly");
  return posted;
}

Deno.test("an address is tried once, and only if the gateway is to post there, and does not list it", async () => {
  assert.deepEqual(await check("10"), ["10"]);
  assert.deepEqual([await check("100"), await check("-7:topic:1"), await check("10", "bridge")], [[], [], []]);
});

Deno.test("an address that takes no post is refused", async () => {
  await assert.rejects(check("404"), { kind: "invalid", message: /cannot post to telegram:404.*chat not found/ });
});
