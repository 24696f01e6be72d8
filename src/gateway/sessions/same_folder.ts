/**
 * Finds out whether the gateway sees the user's folder. An equal path proves nothing: a server may have a folder of the
 * same name, and one stray write makes it. Neither does a loopback address, which may be a tunnel.
 * @module
 */
import { join } from "node:path";
import * as z from "zod";
import { lenient, listOf, maybeBoolean, maybeString } from "../../common/lenient.ts";
import { sameFolder } from "../../common/paths.ts";
import { hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { isRetryable, isUnknownMethod } from "../link/frames.ts";
import { unlessRefused } from "./transcript.ts";

const entry = z.object({ name: z.string(), kind: z.enum(["file", "directory"]), updatedAtMs: z.number() });
const fileListing = z.object({
  root: maybeString,
  browser: lenient(z.object({ entries: listOf(entry), truncated: maybeBoolean })),
});
const directoryListing = z.object({ entries: listOf(z.object({ name: z.string() })) });

export type Entry = z.infer<typeof entry>;

/** Some of what a folder held when this process started. Later, the sandbox hides it. */
export interface FolderSample {
  path: string;
  takenAt: number;
  entries: Entry[];
}

export interface Listing {
  entries: Entry[];
  truncated?: boolean;
}

/** Undefined where the changes since the sample could explain the listing as well as another folder could. */
export function matchesSample({ entries, takenAt }: FolderSample, listing: Listing): boolean | undefined {
  const listed = new Map(listing.entries.map((each) => [each.name, each]));
  let [equal, contrary, missing] = [0, 0, 0];
  for (const { name, updatedAtMs } of entries) {
    const theirs = listed.get(name);
    if (!theirs) missing += listing.truncated ? 0 : 1;
    // Runtimes round a file's time differently.
    else if (Math.abs(theirs.updatedAtMs - updatedAtMs) <= 1) equal++;
    else if (theirs.updatedAtMs < takenAt) contrary++;
  }
  const lacksGit = !listing.truncated && !listed.has(".git") && entries.some(({ name }) => name === ".git");
  if (equal > 0) return contrary > 0 || lacksGit ? undefined : true;
  return contrary + missing > 0 ? false : undefined;
}

/** What the bridge knows of its own machine. */
export interface Here {
  sample?: FolderSample;
  ledgerDir: string;
  hostname: string;
}

export interface FolderQuery {
  folder: string;
  /** A session that the gateway has placed in a folder of that name, through which it lists the files. */
  sessionKey?: string;
  /** Whether the editor says that there is no such file. */
  editorLacks(path: string): Promise<boolean>;
}

export class FolderCheck {
  readonly #verdicts = new Map<string, Promise<boolean>>();

  constructor(private readonly gateway: Gateway, private readonly here: Here) {}

  /** The gateway is asked once about each folder, however many threads are opened in it. */
  isShared(query: FolderQuery): Promise<boolean> {
    const key = JSON.stringify([query.folder, query.sessionKey !== undefined]);
    const verdict = this.#verdicts.get(key) ?? this.#decide(query).catch((error) => {
      this.#verdicts.delete(key);
      throw error;
    });
    this.#verdicts.set(key, verdict);
    return verdict;
  }

  /** The gateway's host, if it goes by another name than ours. So does a container that shares our disk. */
  get otherHost(): string | undefined {
    const host = this.gateway.hello?.snapshot?.presence[0]?.host;
    return host === this.here.hostname ? undefined : host;
  }

  async #decide({ folder, sessionKey, editorLacks }: FolderQuery): Promise<boolean> {
    const { gateway, here } = this;
    const sample = here.sample && sameFolder(here.sample.path, folder) ? here.sample : undefined;
    if (sessionKey === undefined) return await this.#seesLedger() && await this.#hasDirectories(folder, sample);

    const listed = await unlessRefused(gateway.call("sessions.files.list", { sessionKey }, fileListing));
    // Before 2026.8 a session takes any text as its folder.
    if (listed?.root === folder && !listed.browser) return false;
    const browser = listed?.browser;
    const matches = sample && browser && matchesSample(sample, browser);
    if (matches !== undefined) return matches;
    const newest = browser?.entries.filter(({ kind }) => kind === "file")
      .toSorted((first, second) => second.updatedAtMs - first.updatedAtMs)[0];
    return !(newest && await editorLacks(join(folder, newest.name))) && await this.#seesLedger();
  }

  /** Before 2026.8 a gateway cannot list a directory, and its host's name is all that there is to go by. */
  async #seesLedger(): Promise<boolean> {
    if (!hasScope(await this.gateway.ready(), "operator.admin")) return false;
    const path = join(this.here.ledgerDir, `probe-${crypto.randomUUID()}`);
    try {
      await Deno.mkdir(path, { recursive: true, mode: 0o700 });
      await this.gateway.call("fs.listDir", { path });
      return true;
    } catch (error) {
      if (isRetryable(error)) throw error;
      return isUnknownMethod(error) && this.otherHost === undefined;
    } finally {
      await Deno.remove(path).catch(() => {});
    }
  }

  /** Without a session in it, only a folder's directories can be listed. */
  async #hasDirectories(path: string, sample: FolderSample | undefined): Promise<boolean> {
    const known = sample?.entries.filter(({ kind }) => kind === "directory").map(({ name }) => name) ?? [];
    try {
      const { entries } = await this.gateway.call("fs.listDir", { path }, directoryListing);
      return known.length === 0 || entries.some(({ name }) => known.includes(name));
    } catch (error) {
      if (isRetryable(error)) throw error;
      return isUnknownMethod(error);
    }
  }
}
