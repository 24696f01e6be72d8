/** The most text that one prompt may have. */
export const LONGEST_PROMPT_BYTES = 2 * 2 ** 20;

/** The same limit, as messages state it. */
export const PROMPT_LIMIT_TEXT = `${LONGEST_PROMPT_BYTES} bytes (${LONGEST_PROMPT_BYTES / 2 ** 20} MiB)`;
