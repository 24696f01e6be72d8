/** The files that people attach in a chat. The gateway keeps them on its own disk, and serves them over HTTP. */
import * as z from "zod";
import { Failure } from "../../common/errors.ts";
import { listOf, maybeString } from "../../common/lenient.ts";
import { controlUiBasePath } from "../configuration.ts";
import type { Gateway } from "../gateway.ts";
import { downloaderFor } from "../link/download.ts";
import type { GatewayTarget } from "../target.ts";

const ROUTE = "/__openclaw__/assistant-media";
const FETCH_MS = 30_000;

export interface ReceivedFile {
  /** Where the gateway has it, unless it could not get it from the chat. */
  source?: string;
  name: string;
  mimeType?: string;
}

/** A stored row's `media`. A photo has no name of its own. */
export const receivedFiles: z.ZodType<ReceivedFile[]> = listOf(
  z.object({ path: maybeString, url: maybeString, fileName: maybeString, contentType: maybeString, kind: maybeString })
    .transform(({ path, url, fileName, contentType: mimeType, kind = "file" }) => {
      const source = path ?? url;
      return { source, mimeType, name: fileName ?? kind + (source?.match(/\.\w{1,8}$/)?.[0] ?? "") };
    }),
);

/** How the gateway introduces a caption once it has described or transcribed an attachment. */
const CAPTION_HEADING = /^(?:\[(?:Image|Audio|Video)\]\n)?User text:\n/;
/** Where a document's text, a description, a transcript, or a note on why there is none begins. */
const ADDITION = /^(?:<file name="|\[(?:Image|Audio|Video)(?:(?: \d+\/\d+)?\]$| attachment (?:could )?not ))/m;

/** What the sender typed, without what the gateway has made of the attachments for its own model. */
export function withoutFileText(text: string): string {
  const body = text.replace(CAPTION_HEADING, "");
  const caption = body === text ? body : body.split(/^(?:Description|Transcript):$/m, 1)[0]!;
  return caption.split(ADDITION, 1)[0]!.trimEnd();
}

export type FetchReceived = (sessionKey: string, file: ReceivedFile, mostBytes: number) => Promise<Uint8Array>;

/** This route issues no ticket over the socket, so the request carries the connection's own secret. */
export function receivedFileFetcher(gateway: Gateway, target: GatewayTarget): FetchReceived {
  return async (sessionKey, { source }, mostBytes) => {
    if (!source) throw new Failure("not_found", "the gateway has not kept it");
    const secret = target.token ?? target.password ?? (await gateway.ready()).auth.deviceToken;
    const headers = new Headers(target.headers);
    // A reverse proxy that demands this header for itself has to be given its own.
    if (secret && !headers.has("authorization")) headers.set("authorization", `Bearer ${secret}`);
    const download = downloaderFor({ ...target, headers: Object.fromEntries(headers) });
    return await download(
      `${await controlUiBasePath(gateway)}${ROUTE}?${new URLSearchParams({ source, sessionKey })}`,
      mostBytes,
      AbortSignal.timeout(FETCH_MS),
    );
  };
}
