/** A thread as the gateway has it, laid over the ledger's copy. It is read as a load reads it, and nothing is stored. */
import { maskSecrets } from "../../common/errors.ts";
import { maskedJson } from "../../common/masked_json.ts";
import { Conversation } from "../../gateway/sessions/conversation.ts";
import { agentOfKey } from "../../gateway/sessions/keys.ts";
import { secretsOf } from "../../gateway/target.ts";
import type { LedgerTurn } from "../../ledger/events.ts";
import type { Thread } from "../../ledger/threads.ts";
import { readWhole } from "../../thread/calls.ts";
import type { TurnListener } from "../../thread/display.ts";
import { ThreadRunner } from "../../thread/runner.ts";
import type { TurnOpening } from "../../thread/state.ts";
import { Transcript } from "../../thread/transcript.ts";
import { Assembler } from "../../turn/assembler.ts";
import { isEnding, type TurnEvent } from "../../turn/events.ts";
import { withoutBytes } from "../../turn/files.ts";
import { joinAll } from "../../turn/join.ts";
import { openGatewayLink } from "../gateway_link.ts";
import { type Services, startServices } from "../services.ts";
import type { BridgeSettings } from "../settings.ts";
import { findThread, type Found, namedSession } from "./finding.ts";
import { titleOfTurns } from "./titles.ts";

type Turn = LedgerTurn<TurnEvent>;

export interface WholeThread {
  thread: Thread & { complete: boolean };
  turns: Turn[];
}

/** `name` is what `--session` takes. Secrets are masked as in the ledger. Undefined if the gateway has no such session. */
export async function readThread(
  settings: BridgeSettings,
  { name, stored }: { name: string; stored: WholeThread | undefined },
  warn: (text: string) => void,
): Promise<WholeThread | undefined> {
  const services = startServices(settings, openGatewayLink(settings), warn);
  try {
    const found = stored ? await findThread(services, stored.thread.id, "") : await findByName(services, name);
    if (!found?.row) return undefined;
    const whole = await read(services, found, stored);
    return JSON.parse(maskedJson(whole, (text) => maskSecrets(text, secretsOf(settings.target))));
  } finally {
    services.gateway.close();
    services.ledger.close();
  }
}

async function findByName(services: Services, name: string): Promise<Found | undefined> {
  const named = await namedSession(services, { ...services.settings.session, key: name });
  if (!named?.row) return undefined;
  const agent = (await services.catalog.agents()).find(({ id }) => id === agentOfKey(named.key));
  return await findThread(services, named.key, named.row.spawnedCwd ?? agent?.workspace ?? "/");
}

async function read(services: Services, { thread, row }: Found, stored: WholeThread | undefined): Promise<WholeThread> {
  const { gateway, log } = services;
  const { key, cwd: folder, placement } = thread;
  const conversation = new Conversation(gateway, { key, row, folder, placement, agent: undefined, notice: log });
  const transcript = new Transcript(gateway, conversation);
  const snapshot = await readWhole({ gateway, key, transcript });
  const turns: Turn[] = [];
  function openTurn({ turnId: id, at }: TurnOpening): TurnListener {
    const events: TurnEvent[] = [];
    turns.push({ id, at, events });
    return gathering(events);
  }
  const listener = { isLive: false, folder, openTurn, sessionChanged() {}, warn: log };
  const runner = new ThreadRunner(services, conversation, transcript, listener);
  const loaded = runner.load({ turns: stored?.turns ?? [], complete: stored?.thread.complete ?? true }, snapshot);
  runner.skipPictures();
  await loaded;
  runner.close();

  // The ledger has a turn as it was streamed, and the gateway may have cut or masked some of that.
  const whole = new Map(stored?.turns.filter(isWhole).map((turn) => [turn.id, turn]));
  return {
    thread: {
      ...stored?.thread ?? { ...thread, createdAt: row?.createdAt ?? turns[0]?.at ?? thread.createdAt },
      title: row?.label ?? thread.title ?? titleOfTurns(snapshot.turns),
      complete: !snapshot.lacksStart,
    },
    turns: turns.filter(({ events }) => events.length > 0).map((turn) =>
      whole.get(turn.id) ?? { ...turn, events: joinAll(turn.events) }
    ),
  };
}

const isWhole = ({ events }: Turn) => events[0]?.type === "turn_started" && events.some(isEnding);

/** A request that is open stays so, for whoever began the turn. */
function gathering(events: TurnEvent[]): TurnListener {
  const assembler = new Assembler();
  function show(event: TurnEvent): void {
    if (event.type !== "status") events.push(...assembler.push(event).map(withoutBytes));
  }
  const leaveOpen = () => new Promise<never>(() => {});
  return {
    show,
    end({ ending, isFinal }) {
      if (isFinal && events.length > 0) show(ending);
    },
    giveUp() {},
    approve: leaveOpen,
    answer: leaveOpen,
  };
}
