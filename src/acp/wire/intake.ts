/** Decides what becomes of one line from the editor. No I/O. */
import type { AnyMessage } from "@agentclientprotocol/sdk/unstable";
import { DEEPEST_NESTING, nestsTooDeep } from "../../common/nesting.ts";
import { normalizeRequest } from "./normalize.ts";
import { LONGEST_LINE_BYTES, type LongLine } from "./lines.ts";

/** `pass` goes to the SDK, which refuses JSON that is no message. `answer` goes straight back to the editor. */
export interface Intake {
  pass?: AnyMessage;
  answer?: AnyMessage;
}

export function intakeOf(line: string | LongLine): Intake {
  if (typeof line !== "string") {
    const fault = `has ${line.bytes} bytes, and the limit is ${LONGEST_LINE_BYTES} bytes`;
    return refused(line, `The message ${fault}. Send fewer or smaller attachments.`);
  }
  if (!line.trim()) return {};
  try {
    return intakeOfJson(JSON.parse(line));
  } catch {
    return { answer: { jsonrpc: "2.0", id: null, error: { code: -32700, message: "The line is not JSON." } } };
  }
}

function intakeOfJson(message: AnyMessage): Intake {
  if (!nestsTooDeep(message)) return { pass: normalizeRequest(message) };
  const id = "id" in message && typeof message.id !== "object" ? message.id : null;
  const isReply = "result" in message || "error" in message;
  return refused({ id, isReply }, `The message nests more than ${DEEPEST_NESTING} deep. Send it flatter.`);
}

/** A reply is turned into an error, so that the request of ours which waits for it ends. */
function refused({ id, isReply }: Omit<LongLine, "bytes">, message: string): Intake {
  const frame = { jsonrpc: "2.0", id, error: { code: -32602, message, data: { kind: "invalid" } } } as const;
  return isReply ? { pass: frame } : { answer: frame };
}
