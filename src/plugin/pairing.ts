/** Tells `agents init` who has sent its code to the bot. A code works once, and only while someone waits for it. */
import { within } from "../common/waiting.ts";
import { serveMethod } from "./host.ts";
import { type ChatApi, claimed } from "./inbox/host.ts";
import { inboxMessageOf } from "./inbox/message.ts";
import { CONTROL } from "./inbox/protocol.ts";
import { sharedRelay } from "./inbox/relay.ts";
import { pairingWaitOf } from "./params.ts";
import { PAIR, type PairingWait } from "./protocol.ts";

/** Ahead of the inbox, which would keep the message for the server. */
const PRIORITY = 1_000;
const HOLD_MS = 10_000;
/** How long after a call its code still works. The next call renews it. */
const LAPSE_MS = HOLD_MS + 5_000;
/** Past this many, the oldest code is forgotten. */
const MOST_CODES = 100;

interface Wait extends PairingWait {
  lapsesAt: number;
  sender?: string;
  sent: PromiseWithResolvers<void>;
}

export function registerPairing(api: ChatApi): void {
  // The gateway loads and registers a plugin several times.
  const key = Symbol.for(PAIR);
  const waits = (globalThis as { [key]?: Map<string, Wait> })[key] ??= new Map<string, Wait>();

  serveMethod(api, PAIR, "operator.admin", async ({ params }) => {
    const asked = pairingWaitOf(params);
    const wait = waits.get(asked.code) ?? { ...asked, lapsesAt: 0, sent: Promise.withResolvers() };
    wait.lapsesAt = Date.now() + LAPSE_MS;
    waits.set(asked.code, wait);
    if (waits.size > MOST_CODES) waits.delete(waits.keys().next().value!);
    await within(HOLD_MS, wait.sent.promise);
    return { sender: wait.sender };
  });

  api.on("reply_dispatch", (event, dispatch) => {
    const message = inboxMessageOf(event, api.runtime.config.current());
    if (!message || message.isForwarded || !CONTROL.test(message.text)) return Promise.resolve(undefined);
    const [, code = ""] = message.text.replace(CONTROL, "").toLowerCase().match(/^pair\s+(\w+)\s*$/) ?? [];
    const wait = waits.get(code);
    if (!wait || wait.sender || Date.now() > wait.lapsesAt) return Promise.resolve(undefined);
    wait.sender = message.sender;
    wait.sent.resolve();
    if (wait.standsFor) sharedRelay(api).pass({ ...message, text: wait.standsFor }, true);
    return Promise.resolve(claimed(dispatch, "That is the code. The setup goes on in your terminal."));
  }, { priority: PRIORITY });
}
