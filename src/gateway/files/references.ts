/** What the gateway's events and rows say of the files that an agent sends. None of them has the bytes. No I/O. */
import * as z from "zod";
import { listOf, maybeCount, maybeString } from "../../common/lenient.ts";
import type { SentFile } from "../../turn/events.ts";

type Attachment = Omit<SentFile, "type" | "id">;

const facts = { artifactId: z.string(), mimeType: maybeString, sizeBytes: maybeCount };

const attachment = z.union([
  z.object({ type: z.literal("image"), alt: maybeString, ...facts })
    .transform(({ alt = "image", artifactId, mimeType, sizeBytes: size }) => ({
      name: alt,
      artifactId,
      mimeType,
      size,
    })),
  z.object({ type: z.literal("attachment_error"), attachment: z.object({ label: maybeString, code: maybeString }) })
    .transform(({ attachment: { label = "file", code } }) => (
      { name: label, problem: `the gateway could not attach it${code ? ` (${code})` : ""}` }
    )),
  z.object({ attachment: z.object({ label: maybeString, ...facts }) })
    .transform(({ attachment: { label = "file", artifactId, mimeType, sizeBytes: size } }) => (
      { name: label, artifactId, mimeType, size }
    )),
  z.object({ type: z.enum(["audio", "video"]), fileName: maybeString, ...facts })
    .transform(({ type, fileName = type, artifactId, mimeType, sizeBytes: size }) => (
      { name: fileName, artifactId, mimeType, size }
    )),
]);

/** The blocks that the gateway has made of a message's `MEDIA:` lines. */
export const attachments: z.ZodType<Attachment[]> = listOf<Attachment>(attachment);

/** The files of the message at `step`. Until the gateway has attached them, only their paths are known. */
export function sentFiles(step: number, paths: readonly string[], attached: readonly Attachment[] = []): SentFile[] {
  const unique = [...new Set(paths)];
  const lacking = unique.filter((path) => !attached.some(({ name }) => name === nameOf(path)));
  const files = [
    ...attached.map((file) => ({ ...file, path: unique.find((path) => nameOf(path) === file.name) })),
    // The gateway renames a picture that it converts, so only the count shows that one is lacking.
    ...lacking.slice(0, Math.max(0, unique.length - attached.length)).map((path) => ({ name: nameOf(path), path })),
  ];
  return files.map((file, index) => ({ type: "file", id: `${step}:${index}`, ...file }));
}

export const isUnattached = ({ artifactId, problem }: SentFile): boolean => !artifactId && !problem;

const nameOf = (path: string) => path.split(/[\\/]/).findLast(Boolean) ?? path;
