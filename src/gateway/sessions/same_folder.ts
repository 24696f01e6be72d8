/**
 * Finds out whether the gateway sees the user's folder. An equal path proves nothing: a server may have a folder of the
 * same name, and one stray write makes it. Neither does a loopback address, which may be a tunnel.
 * @module
 */
import * as z from "zod";
import { join } from "../../common/builtins.ts";
import { messageOf } from "../../common/errors.ts";
import { lenient, listOf, maybeBoolean, maybeString } from "../../common/lenient.ts";
import { sameFolder } from "../../common/paths.ts";
import { removeIfPresent } from "../../common/private_file.ts";
import { hasScope } from "../dialect.ts";
import type { Gateway } from "../gateway.ts";
import { isRetryable, isUnknownMethod } from "../link/frames.ts";
import type { GatewayDisk } from "./conversation.ts";
import { unlessRefused } from "../link/refusals.ts";

const PROBED_ENTRIES = 4;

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
  editorLacks?(path: string): Promise<boolean>;
}

export class FolderCheck {
  readonly #verdicts = new Map<string, Promise<boolean>>();
  readonly #glances = new Map<string, Promise<boolean>>();
  readonly #missing = new Set<string>();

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

  diskOf(query: FolderQuery): GatewayDisk {
    return {
      isShared: (sessionKey) => this.isShared({ ...query, sessionKey }),
      glance: () => {
        // The user may have made it since.
        if (this.#missing.delete(query.folder)) this.#glances.delete(query.folder);
        this.#glanced(query);
      },
      isMissing: () => this.#missing.has(query.folder),
      otherHost: () => this.otherHost,
    };
  }

  /** True if one round trip, with no session, proves that it is the same folder. It never fails. */
  #glanced(query: FolderQuery): Promise<boolean> {
    return this.#glances.getOrInsertComputed(query.folder, () => this.#glance(query).catch(() => false));
  }

  /** The gateway's host, if it goes by another name than ours. So does a container that shares our disk. */
  get otherHost(): string | undefined {
    const host = this.gateway.hello?.snapshot?.presence[0]?.host;
    return host === this.here.hostname ? undefined : host;
  }

  #sampleOf(folder: string): FolderSample | undefined {
    const { sample } = this.here;
    return sample && sameFolder(sample.path, folder) ? sample : undefined;
  }

  /** The gateway lists only directories, but it refuses a file in other words than a name that it lacks. */
  async #glance({ folder, editorLacks }: FolderQuery): Promise<boolean> {
    if (!hasScope(await this.gateway.ready(), "operator.admin")) return false;
    const sample = this.#sampleOf(folder);
    const kindOf = (path: string) =>
      this.gateway.call("fs.listDir", { path }).then(() => "directory", (error) => {
        const code = messageOf(error).match(/\bENO(ENT|TDIR)\b/)?.[0] ?? Promise.reject(error);
        return code === "ENOTDIR" ? "file" : code;
      });
    const probed = sample?.entries.slice(0, PROBED_ENTRIES) ?? [];
    const [seesLedger, own, ...kinds] = await Promise.all([
      this.#seesLedger(),
      kindOf(folder),
      ...probed.map(({ name }) => kindOf(join(folder, name))),
    ]);
    if (own === "ENOENT") this.#missing.add(folder);
    // A container may share our ledger, and have another clone of the project.
    const isEnough = this.otherHost === undefined && (sample !== undefined || editorLacks === undefined);
    return seesLedger && own === "directory" && isEnough &&
      probed.every(({ kind }, at) => kinds[at] === kind);
  }

  async #decide(query: FolderQuery): Promise<boolean> {
    const { gateway } = this;
    const { folder, sessionKey, editorLacks } = query;
    const sample = this.#sampleOf(folder);
    if (await this.#glanced(query)) return true;
    if (sessionKey === undefined) return await this.#seesLedger() && await this.#hasDirectories(folder, sample);

    const listed = await unlessRefused(gateway.call("sessions.files.list", { sessionKey }, fileListing));
    // Before 2026.8 a session takes any text as its folder.
    if (listed?.root === folder && !listed.browser) return false;
    const browser = listed?.browser;
    const matches = sample && browser && matchesSample(sample, browser);
    if (matches !== undefined) return matches;
    const newest = browser?.entries.filter(({ kind }) => kind === "file")
      .toSorted((first, second) => second.updatedAtMs - first.updatedAtMs)[0];
    return !(newest && await editorLacks?.(join(folder, newest.name))) && await this.#seesLedger();
  }

  /** Before 2026.8 a gateway cannot list a directory, and its host's name is all that there is to go by. */
  async #seesLedger(): Promise<boolean> {
    if (!hasScope(await this.gateway.ready(), "operator.admin")) return false;
    const path = join(this.here.ledgerDir, `probe-${crypto.randomUUID()}`);
    try {
      Deno.mkdirSync(path, { recursive: true, mode: 0o700 });
      await this.gateway.call("fs.listDir", { path });
      return true;
    } catch (error) {
      if (isRetryable(error)) throw error;
      return isUnknownMethod(error) && this.otherHost === undefined;
    } finally {
      removeIfPresent(path);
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
