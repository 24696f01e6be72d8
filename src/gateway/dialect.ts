/** Every way in which gateway releases differ, as far as a client must choose between them. */
import type { Hello } from "./link/handshake.ts";
import type { Scope } from "./target.ts";

/** The first release that has each feature. */
const FIRST_RELEASE = {
  /** Before, thinking is only in the stored rows. */
  streamsThinking: "2026.7.0",
  /** Before, a session that exists ahead of its first turn fails its later turns for 45 s. */
  preparesSessions: "2026.7.0",
  /** Before, a `MEDIA:` line only stays in its row. */
  attachesFiles: "2026.7.0",
  forksSessions: "2026.7.0",
  /** Before, only `sessions.patch` sets a folder, and only on an `acp:` key. */
  createsWithFolder: "2026.8.0",
  /** Before, a send straight after a run's last event is acknowledged and then lost. */
  takesEarlySends: "2026.8.0",
  /** A send during a run is steered into that run, unless it asks to follow it. */
  steersSends: "2026.8.0",
  /** Before, the parent may still be run to answer a subagent that was stopped. */
  dropsStoppedSubagents: "2026.8.0",
  listsModelsByAgent: "2026.8.0",
  hasPermissionModes: "2026.8.0",
  hasSessionApprovals: "2026.8.0",
  /** A session can be rewound, or forked before one of its prompts. */
  branchesSessions: "2026.8.0",
  searchesSessions: "2026.8.0",
  hasQuestions: "2026.8.0",
  bindsChats: "2026.9.1",
  /** Before, the stream trims the first line of a message. */
  keepsIndentation: "2026.9.1",
  createsWithTitle: "2026.9.1",
  /** Before, `/new` and `/reset` clear it. */
  keepsPermissionMode: "2026.9.1",
  /** An earlier release may, which its rows then show. */
  namesRunsInRows: "2026.9.6",
  /** An admin can send text that is not parsed. Earlier releases take the same flag, and still cut directives out. */
  suppressesCommands: "2026.8.2",
  /** claw-acp's plugin can lend tools to a run. */
  runsPlugin: "2026.8.2",
  /** A send can name the permission mode that it counts on, and is refused under any other. */
  checksPermissionMode: "2026.8.2",
  /** A device without admin can delete a session that it has archived. */
  deletesArchived: "2026.8.2",
} as const;

export type Feature = keyof typeof FIRST_RELEASE;
export type Dialect = Record<Feature, boolean>;

/** A release is numbered year.month.patch. Any other version is a build from source, and counts as the newest. */
function rankOf(version: string): number {
  const [, year, month, patch = 0] = version.match(/^v?(\d{4})\.(\d+)(?:\.(\d+))?/) ?? [];
  return year ? (Number(year) * 100 + Number(month)) * 10_000 + Number(patch) : Infinity;
}

const dialects = new WeakMap<Hello, Dialect>();

export function dialectOf(hello: Hello): Dialect {
  return dialects.getOrInsertComputed(hello, ({ server }) => {
    const rank = rankOf(server.version);
    return Object.fromEntries(
      Object.entries(FIRST_RELEASE).map(([name, first]) => [name, rank >= rankOf(first)]),
    ) as Dialect;
  });
}

/** The releases that have a feature, in words for a message: "2026.8 or later". */
export function releasesWith(feature: Feature): string {
  return `${FIRST_RELEASE[feature].replace(/\.0$/, "")} or later`;
}

export function hasScope({ auth }: Hello, scope: Scope): boolean {
  return auth.scopes.includes(scope) || auth.scopes.includes("operator.admin");
}

/** The newest gateway that claw-acp has been run against. What later ones send has only been imitated, by a relay. */
export const NEWEST_TESTED_RELEASE = "2026.9.6";

/** A version without a release's number is a build from source, and counts as newer. */
export function isNewerThanTested(version: string): boolean {
  const release = version.match(/\d{4}(\.\d+)+/)?.[0];
  return !release || release.localeCompare(NEWEST_TESTED_RELEASE, "en", { numeric: true }) > 0;
}
