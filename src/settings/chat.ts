import { Failure } from "../common/errors.ts";

/** Reads the value of `--deliver`. An address may have colons of its own, as a Telegram topic's does. */
export function parseChat(text: string): { channel: string; to: string } {
  const [, channel, to] = text.trim().match(/^([\w-]+):\s*([^\s\p{Cc}]\P{Cc}*)$/u) ?? [];
  if (channel && to) return { channel: channel.toLowerCase(), to };
  throw new Failure("usage", "--deliver takes a channel and a chat.", "Write CHANNEL:TO, such as telegram:123456789.");
}
