import { join } from "node:path";
import { fileURLToPath } from "node:url";

export const PROJECT_ROOT = fileURLToPath(new URL("..", import.meta.url));
export const ENTRY_MODULE = join(PROJECT_ROOT, "main.ts");
export const EXECUTABLE = join(PROJECT_ROOT, "dist", "claw-acp");
