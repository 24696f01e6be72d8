/** The settings by which Telegram and Discord keep a group's plain messages from the gateway's plugins and agent. */
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeString } from "../common/lenient.ts";
import type { Gateway } from "./gateway.ts";

const mapOf = <Value extends z.ZodType>(value: Value) => lenient(z.record(z.string(), value));

const rule = z.object({ enabled: maybeBoolean, requireMention: maybeBoolean });
const account = z.object({
  enabled: maybeBoolean,
  groupPolicy: maybeString,
  groups: mapOf(rule.extend({ topics: mapOf(rule) })),
  guilds: mapOf(rule.extend({ channels: mapOf(rule) })),
});
const channel = lenient(account.extend({ accounts: mapOf(account) }));
const snapshot = z.object({
  config: z.object({ channels: lenient(z.object({ telegram: channel, discord: channel })) }),
});

const bot = z.object({ username: z.string(), canReadAllGroupMessages: z.boolean() });
const probed = z.object({ channelAccounts: z.object({ telegram: listOf(z.object({ probe: z.object({ bot }) })) }) });

/** A bot's settings. `path` is the key under which its groups or guilds stand. */
export type Account = z.infer<typeof account> & { path: string };

/** Those that are on. An account's own groups or guilds replace its channel's. */
export async function readAccounts(gateway: Gateway): Promise<Record<"telegram" | "discord", Account[]>> {
  const { channels } = (await gateway.call("config.get", {}, snapshot)).config;
  const accountsOf = (name: "telegram" | "discord"): Account[] => {
    const shared = channels?.[name];
    if (!shared || shared.enabled === false) return [];
    const path = `channels.${name}`;
    const named = Object.entries(shared.accounts ?? {}).filter(([, { enabled }]) => enabled !== false)
      .map(([id, own]) => own.groups ?? own.guilds ? { ...own, path: `${path}.accounts.${id}` } : { ...shared, path });
    return named.length > 0 ? named : [{ ...shared, path }];
  };
  return { telegram: accountsOf("telegram"), discord: accountsOf("discord") };
}

/** The gateway asks Telegram. A bot that it cannot reach is left out. */
export async function probeTelegramBots(gateway: Gateway): Promise<z.infer<typeof bot>[]> {
  const { channelAccounts } = await gateway.call("channels.status", { probe: true, channel: "telegram" }, probed);
  return channelAccounts.telegram.map(({ probe }) => probe.bot);
}
