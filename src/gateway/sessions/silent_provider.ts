/** Earlier releases pinned a bound conversation to this provider's model, which fails every run. Its rows remain. */
export const SILENT_PROVIDER = "claw-acp";
