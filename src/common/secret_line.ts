/** The one line of a secret's file, apart from comments. A secret may begin with `#`, so a lone line is never one. */
export function secretLine(text: string): { secret: string; fault?: never } | { secret?: never; fault: string } {
  const lines = text.split(/[\r\n]+/).map((line) => line.trim()).filter(Boolean);
  const [secret, extra] = lines.length > 1 ? lines.filter((line) => !line.startsWith("#")) : lines;
  if (lines.some((line) => line.includes("\0")) || /[\p{Cc}\ufffd]/u.test(secret ?? "")) {
    return { fault: "is not plain text in UTF-8, or in UTF-16 with a byte order mark" };
  }
  if (!secret) return { fault: "is empty" };
  return extra ? { fault: "has several lines" } : { secret };
}
