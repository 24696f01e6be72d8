/** The ids by which people name threads. */
import { sha256Hex } from "./digest.ts";

export const SHORT_ID_LENGTH = 8;

const UUID = /^[0-9a-f]{8}(-[0-9a-f]{4}){3}-[0-9a-f]{12}$/;
const DIGEST_LENGTH = 32;
const ID_SHAPES = ["00000000-0000-0000-0000-000000000000", "0".repeat(DIGEST_LENGTH)];

/** A session that began on the gateway has its key for an id. All keys begin alike, so a digest stands for one. */
export function printedId(threadId: string): string {
  return UUID.test(threadId) ? threadId : sha256Hex(threadId).slice(0, DIGEST_LENGTH);
}

/** Whether `name` may be a printed id, or enough of its start. */
export function looksLikeId(name: string): boolean {
  const shape = name.trim().replace(/[0-9a-f]/gi, "0");
  return shape.length >= SHORT_ID_LENGTH && ID_SHAPES.some((whole) => whole.startsWith(shape));
}

export function hasPrintedId(threadId: string, start: string): boolean {
  return printedId(threadId).startsWith(start.trim().toLowerCase());
}
