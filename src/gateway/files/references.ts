/** What the gateway's events and rows say of the files that an agent sends. None of them has the bytes. No I/O. */
import * as z from "zod";
import { listOf, maybeCount, maybeString } from "../../common/lenient.ts";
import type { SentFile } from "../../turn/events.ts";

type AttachedFile = Omit<SentFile, "type" | "id">;

const facts = z.object({ artifactId: z.string(), mimeType: maybeString, sizeBytes: maybeCount });

function named(name: string, { artifactId, mimeType, sizeBytes: size }: z.infer<typeof facts>): AttachedFile {
  return { name, artifactId, mimeType, size };
}

const attachment = z.union([
  facts.extend({ type: z.literal("image"), alt: maybeString }).transform((block) => named(block.alt ?? "image", block)),
  z.object({ type: z.literal("attachment_error"), attachment: z.object({ label: maybeString, code: maybeString }) })
    .transform(({ attachment: { label = "file", code } }) => (
      { name: label, problem: `the gateway could not attach it${code ? ` (${code})` : ""}` }
    )),
  z.object({ attachment: facts.extend({ label: maybeString }) })
    .transform(({ attachment }) => named(attachment.label ?? "file", attachment)),
  facts.extend({ type: z.enum(["audio", "video"]), fileName: maybeString })
    .transform((block) => named(block.fileName ?? block.type, block)),
]);

/** The blocks that the gateway has made of a message's `MEDIA:` lines. */
export const attachments: z.ZodType<AttachedFile[]> = listOf<AttachedFile>(attachment);

/** The files of the message at `step`. Until the gateway has attached them, only their paths are known. */
export function sentFiles(step: number, paths: readonly string[], attached: readonly AttachedFile[] = []): SentFile[] {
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
