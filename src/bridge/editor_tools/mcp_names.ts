const LONGEST_NAME = 64;

/** `<server>_<tool>`, made to fit `[A-Za-z][A-Za-z0-9_-]{0,63}` and to differ from `taken`, which it joins. */
export function claimToolName(server: string, tool: string, taken: Set<string>): string {
  const base = `${server}_${tool}`.replace(/[^\w-]+/g, "_").replace(/^(?![A-Za-z])/, "mcp_");
  for (let count = 1;; count++) {
    const suffix = count === 1 ? "" : `_${count}`;
    const name = base.slice(0, LONGEST_NAME - suffix.length) + suffix;
    // The gateway tells names apart without their case.
    if (taken.has(name.toLowerCase())) continue;
    taken.add(name.toLowerCase());
    return name;
  }
}
