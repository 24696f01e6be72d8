import assert from "node:assert/strict";
import { mentionChecks } from "../../../../src/agents/server/mention_checks.ts";

const TOPIC = "agent:main:telegram:group:-1:topic:7";
const CHANNEL = "agent:main:discord:channel:55";
const [NEEDS, FREE] = [{ requireMention: true }, { requireMention: false }];

async function verdicts(channels, bound, canReadAllGroupMessages = true) {
  const probe = { bot: { username: "a_bot", canReadAllGroupMessages } };
  const replies = {
    "config.get": { config: { channels } },
    "channels.status": { channelAccounts: { telegram: [{ probe }, { probe: { ok: false } }] } },
  };
  const gateway = { call: (method, _params, reply) => Promise.resolve(reply.parse(replies[method])) };
  const checks = await mentionChecks(gateway, bound);
  return checks.map(({ name, ok, warning, detail }) => `${warning ? "warn" : ok ? "ok" : "fail"} ${name} ${detail}`);
}

const telegram = (groups) => ({ telegram: { groups } });
const discord = (guilds) => ({ discord: { guilds } });

const SETTINGS = [
  ["a group that needs no mention", telegram({ "-1": FREE }), [TOPIC], /^ok telegram/],
  ["a group that takes that from all groups", telegram({ "-1": {}, "*": FREE }), [], /^ok telegram/],
  [
    "a group's default, which binding lifts",
    telegram({ "-1": {} }),
    [TOPIC],
    /^warn .* channels.telegram.groups.-1\.$/,
  ],
  ["groups that are open to all", { telegram: { groupPolicy: "open" } }, [], /^warn .*groups\.\*\.$/],
  [
    "a bound topic's own setting",
    telegram({ "-1": { ...FREE, topics: { 7: NEEDS } } }),
    [TOPIC],
    /^fail .*topics\.7\.$/,
  ],
  ["that of all topics", telegram({ "*": { topics: { 7: {}, "*": NEEDS } } }), [TOPIC], /^fail .*\*\.topics\.\*\.$/],
  ["a topic that is excepted", telegram({ "-1": { ...FREE, topics: { 7: FREE, "*": NEEDS } } }), [TOPIC], /^ok/],
  ["an account's own groups", { telegram: { groups: { "-1": FREE }, accounts: { b: { groups: { "-2": NEEDS } } } } }, [
    TOPIC,
  ], /^warn .* channels.telegram.accounts.b.groups.-2\.$/],
  ["a guild that needs no mention", discord({ 1: FREE }), [CHANNEL], /^ok discord/],
  ["a guild's default", discord({ 1: {} }), [], /^warn .* channels.discord.guilds.1\.$/],
  ["a guild's default, with a bound channel", discord({ 1: {} }), [CHANNEL], /^fail .*guilds\.1\.$/],
  ["a channel that is excepted", discord({ 1: { channels: { 55: FREE } } }), [CHANNEL], /^ok/],
  [
    "a bound channel's own setting",
    discord({ 1: { ...FREE, channels: { 55: NEEDS, 56: {} } } }),
    [CHANNEL],
    /^fail .*55/,
  ],
  ["a channel that may be of either guild", discord({ 1: FREE, 2: NEEDS }), [CHANNEL], /^warn .*guilds\.2\.$/],
];
for (const [what, channels, bound, expected] of SETTINGS) {
  Deno.test(`mentionChecks() judges ${what}`, async () => assert.match((await verdicts(channels, bound))[0], expected));
}

Deno.test("mentionChecks() warns of Telegram's privacy mode, but only where there are groups", async () => {
  const groups = telegram({ "-1": FREE });
  assert.match((await verdicts(groups, []))[1], /^ok privacy/);
  assert.match((await verdicts(groups, [], false))[1], /^warn privacy .* from @a_bot\./);
  assert.deepEqual(await verdicts({ telegram: {}, discord: { enabled: false } }, [], false), []);
});
