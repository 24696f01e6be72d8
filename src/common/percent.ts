/** Unlike `decodeURIComponent`, this lets a stray `%` stand: people and editors write `file:///100%.txt` as it is. */
export function percentDecoded(text: string): string {
  return text.replace(/(%[0-9a-f]{2})+/gi, (escapes) => {
    try {
      return decodeURIComponent(escapes);
    } catch {
      return escapes;
    }
  });
}

/** The last part of a URI's path, as a person would write it. */
export function nameInUri(uri: string): string {
  return percentDecoded(uri.slice(uri.lastIndexOf("/") + 1));
}
