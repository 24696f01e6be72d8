/** The lines that the bridge puts before a prompt, and a stored prompt without them. */
import { withoutEscapes } from "../../common/escapes.ts";
import { sameFolder } from "../../common/paths.ts";

interface Whereabouts {
  seesFolder: boolean;
  root: string;
  agent: { workspace?: string } | undefined;
}

const OUT_OF_REACH = "The user's files are out of your reach, and you have only what is attached to a message. " +
  "Your file tools and commands act on the gateway's disk, so nothing that they write is in the user's project.";

/** What stands before a prompt: the `advice`, and what is true of the user's folder. */
export function bridgeLines(advice: string | undefined, folder: string | undefined, place: Whereabouts): string {
  const isReached = folder && place.seesFolder;
  const words = [folder && (isReached ? notesAdvice(place) : OUT_OF_REACH), advice].filter(Boolean).join(" ");
  return (words && `[claw-acp: ${words}]\n`) + (isReached ? `[Working directory: ${folder}]\n\n` : "");
}

/** An agent's own instructions name its notes by relative paths, which lead into the folder that its tools run in. */
function notesAdvice({ root, agent }: Whereabouts): string | undefined {
  if (!agent?.workspace || sameFolder(root, agent.workspace)) return undefined;
  return `Your own notes (MEMORY.md, memory/) belong in your workspace, ${quotedPath(agent.workspace)}. ` +
    "Use absolute paths for them, and keep them out of the working directory.";
}

/** As a JSON string, so that no name can end its line or pass for the words around it. */
export function quotedPath(path: string): string {
  const escape = (character: string) => `\\u${character.charCodeAt(0).toString(16).padStart(4, "0")}`;
  return JSON.stringify(path).replace(/[\p{Cc}\u2028\u2029]/gu, escape);
}

export function withoutBridgeLines(message: string): string {
  return withoutEscapes(message.replace(/^\[Source Receipt\][^]*?\[\/Source Receipt\]\s*/, ""))
    .replace(/^\[claw-acp: (?:[^\n]*\]\n|[^\]\n]*\]?\s?)/, "")
    .replace(/^\[Working directory: (?:[^\n]*\]\n\n?|[^\]\n]*\]? ?)/, "");
}
