/** The gateway calls that get a session's files. Where a picture cannot be had, the result says why. */
import * as z from "zod";
import { Failure, messageOf } from "../../common/errors.ts";
import { lenient, maybeCount, maybeString } from "../../common/lenient.ts";
import { pause } from "../../common/waiting.ts";
import type { Location, SentFile, ToolImage, ToolOutcome } from "../../turn/events.ts";
import { isPicture, LARGEST_PICTURE_BYTES } from "../../turn/files.ts";
import { dialectOf } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { type Download, tooLarge } from "../link/download.ts";
import { isRetryable } from "../link/frames.ts";
import { isFinalRefusal } from "../link/refusals.ts";
import { lineOfChange } from "../tools/patches.ts";
import { imagesOf, toolResult } from "../tools/results.ts";
import type { Row } from "../turns/rows.ts";
import { isUnattached } from "./references.ts";

const FETCH_MS = 60_000;
/** The rest of a turn waits for line numbers, so they are given up soon. */
const LINES_MS = 1_000;
const MOST_FILES_FOR_LINES = 20;
/** The gateway stores a tool's result just after its event, and attaches files only after the run's end. */
const RESULT_POLLS_MS = [50, 150, 400, 1_000];
const ATTACH_POLLS_MS = [50, 150, 300, 500, 1_000, 1_000, 2_000];

const artifact = z.object({ data: lenient(z.base64()), url: maybeString });
const workspaceFile = z.object({
  file: z.object({ mimeType: maybeString, size: maybeCount, contentEncoding: maybeString, content: maybeString }),
});

export class SessionFiles {
  /** Set once a try has failed for want of a connection, so that each of many pictures does not wait for its own. */
  #isAway = false;

  constructor(
    private readonly gateway: Gateway,
    private readonly download: Download,
    private readonly session: { readonly key: string },
    private readonly transcript: { rowsOf(turnId: string): Promise<Row[]> },
  ) {}

  assumeAway(): void {
    this.#isAway = true;
  }

  /** The file with its bytes, if it is a picture. */
  async fetched(file: SentFile, signal: AbortSignal): Promise<SentFile> {
    const { artifactId, mimeType, size = 0, path } = file;
    try {
      if (isUnattached(file) && path) return { ...file, ...await this.#fromFolder(path, signal) };
      if (!artifactId || !isPicture(mimeType)) return file;
      if (size > LARGEST_PICTURE_BYTES) throw tooLarge(LARGEST_PICTURE_BYTES);
      return { ...file, problem: undefined, data: await this.#artifact(artifactId, signal) };
    } catch (error) {
      return { ...file, problem: problemOf(error) };
    }
  }

  /** The outcome with the bytes of its images, and a line of output for each that cannot be shown. */
  async withImages(turnId: string, toolId: string, outcome: ToolOutcome, signal: AbortSignal): Promise<ToolOutcome> {
    const images: ToolImage[] = [];
    const lines = [outcome.output];
    let stored: Promise<ToolImage[]> | undefined;
    for (const [index, named] of outcome.images!.entries()) {
      try {
        const { mimeType, data: given, artifactId } = named.data || named.artifactId
          ? named
          : (await (stored ??= this.#storedImages(turnId, toolId, signal)))[index] ?? named;
        const data = given ?? (artifactId && await this.#artifact(artifactId, signal));
        if (!data) throw new Failure("not_found", "the gateway has not kept it");
        images.push({ mimeType, data: withinLimit(data) });
      } catch (error) {
        lines.push(`[A picture is not shown: ${problemOf(error)}.]`);
      }
    }
    return { ...outcome, images, output: lines.filter(Boolean).join("\n") };
  }

  /** The outcome of a patch with the line of each change, where the file, as it is now, can tell. */
  async withLines(outcome: ToolOutcome, files: Location[]): Promise<ToolOutcome> {
    const locations = await Promise.all(files.map(async (file, index) => {
      const hunks = outcome.diffs?.flatMap(({ path, oldText, newText }) =>
        path === file.path && typeof oldText === "string" ? { oldText, newText } : []
      ) ?? [];
      const text = hunks.length > 0 && index < MOST_FILES_FOR_LINES && await this.#textOf(file.path);
      return text ? hunks.map((hunk) => ({ ...file, line: lineOfChange(text, hunk) })) : file;
    }));
    return { ...outcome, locations: locations.flat() };
  }

  /** The gateway gives only a small file within the session's folder. */
  async #textOf(path: string): Promise<string | undefined> {
    if (!this.gateway.hello) return undefined;
    const reading = this.gateway.call("sessions.files.get", { sessionKey: this.session.key, path }, workspaceFile);
    const done = new AbortController();
    const { file } = await Promise.race([reading.catch(() => {}), pause(LINES_MS, done.signal)]) ?? {};
    done.abort();
    return file?.contentEncoding === "base64" ? undefined : file?.content;
  }

  /** The files of a turn that has just ended, once the gateway has attached those that it will. */
  async attached(turnId: string, filesIn: (rows: Row[]) => SentFile[], signal: AbortSignal): Promise<SentFile[]> {
    if (!this.#attaches) return [];
    const isSettled = (rows: Row[]) => rows.at(-1)?.role === "assistant" && !filesIn(rows).some(isUnattached);
    return filesIn(await this.#rowsOnce(isSettled, turnId, ATTACH_POLLS_MS, signal).catch(() => []));
  }

  get #attaches(): boolean {
    const { hello } = this.gateway;
    return !hello || dialectOf(hello).attachesFiles;
  }

  async #storedImages(turnId: string, toolId: string, signal: AbortSignal): Promise<ToolImage[]> {
    const imagesIn = (rows: Row[]) =>
      rows.map((row) => {
        if (row.role === "toolResult" && row.toolCallId === toolId) return imagesOf(toolResult.parse(row));
        const isNested = row.role === "custom" &&
          [row.details.toolCallId, row.details.parentToolCallId].includes(toolId);
        return isNested ? imagesOf(row.details.result) : [];
      }).findLast((images) => images.some(({ data, artifactId }) => data || artifactId));
    return imagesIn(await this.#rowsOnce((rows) => !!imagesIn(rows), turnId, RESULT_POLLS_MS, signal)) ?? [];
  }

  /** The turn's rows, read again after each of `pausesMs` until they are `isReady`. */
  async #rowsOnce(isReady: (rows: Row[]) => boolean, turnId: string, pausesMs: number[], signal: AbortSignal) {
    for (let tries = 0;; tries++) {
      const rows = await this.#attempt(() => this.transcript.rowsOf(turnId), signal);
      if (isReady(rows) || tries === pausesMs.length) return rows;
      await pause(pausesMs[tries]!, signal);
    }
  }

  #artifact(artifactId: string, signal: AbortSignal): Promise<string> {
    return this.#attempt(async (signal) => {
      const params = { sessionKey: this.session.key, artifactId };
      const { data, url } = await this.gateway.call("artifacts.download", params, artifact);
      if (data) return withinLimit(data);
      if (!url) throw new Failure("not_found", "the gateway has not kept it");
      return (await this.download(url, LARGEST_PICTURE_BYTES, signal)).toBase64();
    }, signal);
  }

  /** What the gateway has not attached, it still gives if it is small and in the session's folder. */
  async #fromFolder(path: string, signal: AbortSignal): Promise<Partial<SentFile>> {
    const remedy = this.#attaches ? "" : ", as its release cannot. Update the gateway";
    const unattached = { problem: `the gateway has not attached it${remedy}` };
    if (/^https?:/i.test(path)) return { name: path, problem: "it is at an address other than the gateway's" };
    try {
      const read = () => this.gateway.call("sessions.files.get", { sessionKey: this.session.key, path }, workspaceFile);
      const { mimeType, size, contentEncoding, content } = (await this.#attempt(read, signal)).file;
      if (!isPicture(mimeType)) return /\.(png|jpe?g|gif|webp)$/i.test(path) ? unattached : { mimeType, size };
      const data = contentEncoding === "base64" && z.base64().safeParse(content).data;
      return { mimeType, size, ...data ? { data: withinLimit(data) } : unattached };
    } catch (error) {
      if (isFinalRefusal(error)) return unattached;
      throw error;
    }
  }

  /** Tries twice, since an editor that reads a large picture slowly costs the connection. */
  async #attempt<Result>(work: (signal: AbortSignal) => Promise<Result>, hurry: AbortSignal): Promise<Result> {
    const stopped = () => new Failure("failed", hurry.aborted ? "it was cancelled" : "fetching it took too long");
    if (this.gateway.hello) this.#isAway = false;
    if (this.#isAway) throw new Failure("unreachable", "The gateway cannot be reached.");
    if (hurry.aborted) throw stopped();
    const done = new AbortController();
    const signal = AbortSignal.any([hurry, done.signal]);
    try {
      return await Promise.race([
        work(signal).catch((error) => isRetryable(error) && !signal.aborted ? work(signal) : Promise.reject(error)),
        pause(FETCH_MS, signal).then(() => Promise.reject(stopped())),
      ]);
    } catch (error) {
      this.#isAway = !this.gateway.hello && !hurry.aborted;
      throw error;
    } finally {
      done.abort();
    }
  }
}

function withinLimit(base64: string): string {
  if (base64.length > Math.ceil(LARGEST_PICTURE_BYTES / 3) * 4) throw tooLarge(LARGEST_PICTURE_BYTES);
  return base64;
}

function problemOf(error: unknown): string {
  if (isRetryable(error)) return "the gateway cannot be reached. Reopen the thread later to see it";
  return messageOf(error).replace(/\.$/, "");
}
