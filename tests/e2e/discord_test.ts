/** The latest gateway with its Discord plugin, under the tool profile that hides most plugins' tools. */
import { MockDiscord } from "../../harness/discord.ts";
import { startGateway } from "../../harness/mod.ts";
import { discordSuite } from "./suites/discord.ts";

Deno.test("coding agents in Discord, on a real gateway", async (t) => {
  await using discord = new MockDiscord();
  const { config, ...options } = discord.gatewayOptions;
  await using gateway = await startGateway({ ...options, config: { ...config, tools: { profile: "coding" } } });
  await discordSuite(t, gateway, discord);
});
