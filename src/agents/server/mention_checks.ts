/** What `agents doctor` says of the settings that drop a group's messages with no word to anyone. */
import { type Check, failed, passed, runCheck } from "../../common/checks.ts";
import type { Gateway } from "../../gateway/gateway.ts";
import { type Account, probeTelegramBots, readAccounts } from "../../gateway/mentions.ts";
import { type ChatPlace, placeOf } from "../chat/places.ts";

const ANY = "*";

const warned = (name: string, detail: string): Check => ({ ...passed(name, detail), warning: true });
const listed = (keys: string[]) => [...new Set(keys)].join(", ");

/** `bound` are the bound conversations. */
export async function mentionChecks(gateway: Gateway, bound: string[]): Promise<Check[]> {
  // Another check says so if this device may not read the settings.
  const { telegram = [], discord = [] } = await readAccounts(gateway).catch(() => undefined) ?? {};
  const placesOf = (name: string) =>
    bound.flatMap((key) => placeOf(key) ?? []).filter(({ channel }) => channel === name);
  const hasGroups = placesOf("telegram").length > 0 || telegram.some((each) => Object.keys(groupsOf(each)).length > 0);
  return [
    ...telegram.length > 0 && hasGroups
      ? [checkTelegram(telegram, placesOf("telegram")), await runCheck("privacy", () => checkPrivacy(gateway))]
      : [],
    ...discord.length > 0 ? [checkDiscord(discord, placesOf("discord"))] : [],
  ];
}

/** Under the policy "open", a group that has no settings is admitted, with the defaults. */
const unlisted = ({ groupPolicy }: Account): Record<string, object> => groupPolicy === "open" ? { [ANY]: {} } : {};
const groupsOf = (account: Account): NonNullable<Account["groups"]> => account.groups ?? unlisted(account);
const guildsOf = (account: Account): NonNullable<Account["guilds"]> => account.guilds ?? unlisted(account);

/** Binding lifts a group's setting, but not a topic's. */
function checkTelegram(accounts: Account[], bound: ChatPlace[]): Check {
  const dropping = accounts.flatMap(({ path, groups = {} }) =>
    bound.flatMap(({ chat, thread }) => {
      const group = chat in groups ? chat : ANY;
      const topics = groups[group]?.topics ?? {};
      const topic = thread && [thread, ANY].find((id) => topics[id]?.requireMention !== undefined);
      return topic && topics[topic]?.requireMention ? [`${path}.groups.${group}.topics.${topic}`] : [];
    })
  );
  if (dropping.length > 0) {
    return failed("telegram", `A bound topic gets no plain message. Set requireMention: false in ${listed(dropping)}.`);
  }
  const gated = accounts.flatMap((account) => {
    const groups = groupsOf(account);
    return Object.entries(groups)
      .filter(([, { enabled, requireMention = groups[ANY]?.requireMention ?? true }]) =>
        enabled !== false && requireMention
      )
      .map(([id]) => `${account.path}.groups.${id}`);
  });
  if (gated.length === 0) return passed("telegram", "No group needs a mention.");
  return warned(
    "telegram",
    `Until a chat is bound, write /agent@yourbot, or set requireMention: false in ${listed(gated)}.`,
  );
}

/** Binding lifts nothing here. The settings do not say which guild a channel is of, nor which channel a thread. */
function checkDiscord(accounts: Account[], bound: ChatPlace[]): Check {
  const rules = accounts.flatMap((account) =>
    Object.entries(guildsOf(account)).flatMap(([guild, { channels = {}, requireMention: inGuild = true }]) => {
      const key = `${account.path}.guilds.${guild}`;
      // A guild that lists channels admits no others.
      if (Object.keys(channels).length === 0) return [{ id: ANY, key, requireMention: inGuild }];
      return Object.entries(channels).filter(([, { enabled }]) => enabled !== false)
        .map(([id, { requireMention = inGuild }]) => ({ id, key: `${key}.channels.${id}`, requireMention }));
    })
  );
  const remedy = (gated: typeof rules) => `Set requireMention: false in ${listed(gated.map(({ key }) => key))}.`;
  const dropping = bound.flatMap(({ chat }) => {
    const own = rules.filter(({ id }) => id === chat);
    const possible = own.length > 0 ? own : rules;
    return possible.every(({ requireMention }) => requireMention) ? possible : [];
  });
  if (dropping.length > 0) return failed("discord", `A bound channel gets no plain message. ${remedy(dropping)}`);
  const gated = rules.filter(({ requireMention }) => requireMention);
  if (gated.length === 0) return passed("discord", "No channel needs a mention.");
  return warned(
    "discord",
    `A message that does not mention the bot is dropped, in a bound channel too. ${remedy(gated)}`,
  );
}

/** Only a warning, since a group's admin gets every message all the same. */
async function checkPrivacy(gateway: Gateway): Promise<Check> {
  const bots = await probeTelegramBots(gateway);
  if (bots.length === 0) {
    return warned("privacy", "The gateway cannot reach Telegram, so its privacy mode is not known.");
  }
  const deaf = bots.filter((bot) => !bot.canReadAllGroupMessages).map(({ username }) => `@${username}`);
  if (deaf.length === 0) return passed("privacy", "Telegram gives the bot all of a group's messages.");
  return warned(
    "privacy",
    `Telegram keeps a group's plain messages from ${listed(deaf)}. Make it an admin of the group, or send ` +
      "/setprivacy to @BotFather, choose Disable, and add it to the group again.",
  );
}
