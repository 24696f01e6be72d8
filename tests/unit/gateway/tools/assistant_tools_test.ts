import assert from "node:assert/strict";
import { describeCall } from "../../../../src/gateway/tools/calls.ts";

const add = (schedule, more = {}) => ({ action: "add", job: { schedule, ...more } });

const TITLES = [
  [
    "message",
    { action: "send", channel: "telegram", target: "@sam", message: "Late\nagain" },
    "Send a message to @sam on telegram: Late again",
  ],
  ["message", { action: "send", to: -100, media: "a.png" }, "Send a file to -100: a.png"],
  ["message", { action: "send", target: "a", dryRun: true }, "Rehearse a message to a"],
  ["message", { action: "broadcast", targets: ["a", "b"], message: "Hi" }, "Send a message to a, b: Hi"],
  ["message", { action: "react", target: "a", emoji: "👍" }, "React with 👍 in a"],
  ["message", { action: "thread-create", channel: "discord" }, "Chat action (thread create) on discord"],
  ["message", "not an object", "Chat action"],
  [
    "automations",
    add({ at: "2027-03-01T09:00:00.000Z" }, { name: "Dentist", delivery: { channel: "signal", to: "+1" } }),
    "Schedule a job at 2027-03-01 09:00 UTC for +1 on signal: Dentist",
  ],
  ["automations", add({ at: "2027-03-01T09:00:30+02:00" }), "Schedule a job at 2027-03-01 09:00:30 UTC+02:00"],
  ["automations", add({ at: "tomorrow" }), "Schedule a job at tomorrow"],
  ["automations", add({ everyMs: 5_400_000 }), "Schedule a job every 90 minutes"],
  ["automations", add({ everyMs: 3_600_000 }), "Schedule a job every hour"],
  ["automations", add({ expr: "5 9 * * 1-5", tz: "Asia/Tokyo" }), "Schedule a job every weekday at 09:05 (Asia/Tokyo)"],
  ["automations", add({ expr: "*/5 * * * *" }), 'Schedule a job by cron "*/5 * * * *"'],
  ["cron", { action: "add", name: "Flat", cron: "0 18 * * 7" }, "Schedule a job every Sunday at 18:00: Flat"],
  ["cron", { action: "update", id: "j", patch: { enabled: false } }, "Pause the scheduled job j"],
  [
    "automations",
    { ...add({ everyMs: 1_500 }), action: "update", jobId: "j" },
    "Change the scheduled job j to run every 1.5 seconds",
  ],
  ["automations", { action: "remove", jobId: "j" }, "Remove the scheduled job j"],
  ["cron", { action: "list" }, "List scheduled jobs"],
  ["nodes", { action: "notify", node: "Pixel", title: "Done" }, "Notify Pixel: Done"],
  ["nodes", { action: "camera_snap", node: "Pixel" }, "Device Pixel: camera snap"],
  ["sessions_send", { agentId: "work", message: "Go" }, "Send a message to the agent work: Go"],
  ["conversations_send", { conversationRef: "conv_1", message: "Go" }, "Send a message to conv_1: Go"],
  ["session_status", { model: "gpt-5" }, "Switch to the model gpt-5"],
  ["image_generate", { prompt: "A fox" }, "Generate a picture: A fox"],
];
for (const [name, input, title] of TITLES) {
  Deno.test(`a call of ${name} is titled ${title}`, () => {
    const call = describeCall(name, input, "/p");
    assert.deepEqual([call.title, call.kind], [title, "other"]);
  });
}
