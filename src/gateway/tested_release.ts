/** The newest gateway that claw-acp has been run against. What later ones send has only been imitated, by a relay. */
export const NEWEST_TESTED_RELEASE = "2026.9.6";

/** A version without a release's number is a build from source, and counts as newer. */
export function isNewerThanTested(version: string): boolean {
  const release = version.match(/\d{4}(\.\d+)+/)?.[0];
  return !release || release.localeCompare(NEWEST_TESTED_RELEASE, "en", { numeric: true }) > 0;
}
