/** The lines that the bridge puts before a prompt, and a stored prompt without them. */
import { withoutEscapes } from "./directives.ts";

export const workingDirectoryLine = (cwd: string): string => `[Working directory: ${cwd}]\n\n`;
export const adviceLine = (advice: string): string => `[claw-acp: ${advice}]\n`;

export function withoutBridgeLines(message: string): string {
  return withoutEscapes(message.replace(/^\[Source Receipt\][^]*?\[\/Source Receipt\]\s*/, ""))
    .replace(/^\[claw-acp: (?:[^\n]*\]\n|[^\]\n]*\]?\s?)/, "")
    .replace(/^\[Working directory: (?:[^\n]*\]\n\n?|[^\]\n]*\]? ?)/, "");
}
