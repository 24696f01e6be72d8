/** Learns who someone is in a chat, from a code that they send to the bot. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { PAIR, type PairingWait } from "../../plugin/protocol.ts";
import type { Gateway } from "../gateway.ts";
import { isUnknownMethod } from "../link/frames.ts";
import { outdatedPlugin } from "./status.ts";

export const CODE_LIFE_MINUTES = 10;

/** 32 signs, none of which looks like another. Ten of them are 50 bits. */
const SIGNS = "23456789abcdefghijkmnpqrstuvwxyz";
const CODE_LENGTH = 10;

const paired = z.object({ sender: z.string().optional() });

export function newCode(): string {
  return Array.from(crypto.getRandomValues(new Uint8Array(CODE_LENGTH)), (byte) => SIGNS[byte % SIGNS.length]).join("");
}

/** Gives `<channel>:<sender id>`. The code lives only for as long as this waits. */
export async function senderOfCode(gateway: Gateway, wait: PairingWait): Promise<string> {
  const deadline = Date.now() + CODE_LIFE_MINUTES * 60_000;
  const ask = async () => Date.now() < deadline ? await gateway.call(PAIR, wait, paired) : undefined;
  while (true) {
    const reply = await gateway.withRetry(ask).catch((error) => {
      throw isUnknownMethod(error) ? outdatedPlugin() : error;
    });
    if (reply?.sender) return reply.sender;
    if (reply) continue;
    const remedy = "Check that the gateway answers you in that chat at all, then run this again.";
    throw new Failure("failed", `No one sent the code within ${CODE_LIFE_MINUTES} minutes.`, remedy);
  }
}
