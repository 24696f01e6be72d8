/** Reads the outbound state of database format 1, which was one list of escaped pieces, each with its operation id. */
import { unescapePost } from "../../../gateway/posts/escape.ts";
import type { Item } from "./backlog.ts";

type Post = { type: "post"; text: string; operationId: string; asks?: number; queuedAt?: number };
export type Piece = Post | { type: "restore" };

/** Only the first piece can have reached the gateway, so it alone must keep its id and its text. */
export function fromPieces(pieces: Piece[]): { sending?: Item & Post; backlog: Item[]; restoring?: true } {
  const [first, ...rest] = pieces.filter((piece) => piece.type === "post");
  return {
    sending: first && { ...first, kind: "answer" },
    backlog: rest.map(({ text }) => ({ kind: "answer", text: unescapePost(text) })),
    restoring: pieces.some(({ type }) => type === "restore") || undefined,
  };
}
