import { join } from "node:path";
import { findNode } from "../../harness/install/node.ts";
import { installUnderTest } from "../../harness/install/newest.ts";

const OFFLINE_SETTINGS = {
  general: { enableAutoUpdate: false },
  privacy: { usageStatisticsEnabled: false },
  telemetry: { enabled: false },
  ui: { enableFollowupSuggestions: false },
  memory: { enableManagedAutoMemory: false, enableManagedAutoDream: false },
  // In this mode it never asks, so each request shows that it was put into another.
  tools: { approvalMode: "yolo" },
  security: { auth: { selectedType: "openai" } },
};

/** An entry for `acp.agents`: the real Qwen Code, which keeps its state in `home` and asks the model at `modelUrl`. */
export async function qwenCode(
  home: string,
  modelUrl: string,
): Promise<{ command: string[]; env: Record<string, string> }> {
  const node = await findNode();
  const { root } = await installUnderTest("@qwen-code/qwen-code", "0.24.4", node);
  await Deno.mkdir(join(home, ".qwen"), { recursive: true });
  await Deno.writeTextFile(join(home, ".qwen", "settings.json"), JSON.stringify(OFFLINE_SETTINGS));
  return {
    command: [node, join(root, "cli-entry.js"), "--acp"],
    env: { HOME: home, OPENAI_API_KEY: "unused", OPENAI_MODEL: "scripted", OPENAI_BASE_URL: modelUrl },
  };
}
