/** An ACP prompt as the gateway takes it: one message, and attachments. */
import type * as acp from "@agentclientprotocol/sdk/unstable";
import { Failure } from "../common/errors.ts";
import { LONGEST_PROMPT_BYTES, PROMPT_LIMIT_TEXT } from "../common/limits.ts";
import { percentDecoded } from "../common/percent.ts";
import type { Model } from "../gateway/sessions/catalog.ts";
import type { MentionedFile } from "../gateway/sessions/exact_copies.ts";
import type { Attachment, Prompt } from "../gateway/sessions/sending.ts";
import type { PromptBlock } from "../turn/events.ts";
import { codeBlock } from "../turn/markdown.ts";
import { promptMeta } from "./meta.ts";
import type { BridgeSettings } from "./settings.ts";
import { titleOf } from "./threads/titles.ts";

/** The gateway takes part of a model's id for its name from this length on. */
const SHORTEST_PARTIAL_MODEL = 6;

export interface PromptPlace extends Pick<BridgeSettings, "home" | "hostname" | "provenance" | "readOnly" | "lending"> {
  sessionKey: string;
  cwd: string;
  prefixCwd: boolean;
}

export function composePrompt({ sessionId, prompt, _meta }: acp.PromptRequest, place: PromptPlace): Prompt {
  const texts: string[] = [];
  let typed: { text: string; at: number } | undefined;
  const attachments: Attachment[] = [];
  const files: MentionedFile[] = [];
  let bytes = 0;
  for (const block of prompt) {
    const { text, attachment, file } = partOf(block);
    if (file) files.push(file);
    if (attachment) attachments.push(attachment);
    if (text === undefined) continue;
    checkSize(bytes += byteLength(text));
    if (block.type === "text" && text.trim()) typed ??= { text: text.trimStart(), at: texts.length };
    texts.push(text);
  }
  const body = texts.join("\n");
  if (!body.trim() && attachments.length === 0) {
    throw new Failure("invalid", "The prompt is empty.", "Write something.");
  }

  const meta = promptMeta.parse(_meta);
  // A path such as `/etc/hosts` is no command.
  const name = typed?.text.match(/^\/([^\s/:]+)(?![^\s:])/)?.[1]?.toLowerCase();
  const command = typed && name
    ? { name, message: [typed.text, ...texts.toSpliced(typed.at, 1)].join("\n") }
    : undefined;
  const cwd = withTilde(place.cwd, place.home);
  checkSize(byteLength(body));
  // The plugin tells the agent of a lent project, and keeps its run read-only.
  const isLent = place.lending?.files !== undefined;
  return {
    message: body,
    folder: !isLent && (meta.prefixCwd ?? place.prefixCwd) ? cwd : undefined,
    files,
    attachments,
    isCommand: false,
    command,
    title: command ? undefined : titleOf(typed?.text ?? body),
    isReadOnly: place.readOnly && !isLent,
    thinking: meta.thinking ?? meta.thinkingLevel,
    deliver: meta.deliver,
    timeoutMs: meta.timeoutMs,
    provenance: provenanceOf(sessionId, { ...place, cwd }),
  };
}

const byteLength = (text: string) => new TextEncoder().encode(text).length;

function checkSize(bytes: number): void {
  if (bytes <= LONGEST_PROMPT_BYTES) return;
  const reason = `The prompt's text reaches ${bytes} bytes, and the limit is ${PROMPT_LIMIT_TEXT}.`;
  throw new Failure("invalid", reason, "Shorten it, or name the file and let the agent read it.");
}

function partOf(block: acp.ContentBlock): { text?: string; attachment?: Attachment; file?: MentionedFile } {
  switch (block.type) {
    case "text":
      return { text: block.text };
    case "image":
      return { attachment: { type: "image", mimeType: block.mimeType, content: block.data } };
    case "audio":
      throw new Failure("invalid", "claw-acp takes no audio blocks.", "Attach the recording as a file.");
    case "resource_link": {
      const place = placeOf(block.uri);
      return { text: `[Link: ${place.includes(block.name) ? place : `${oneLine(block.name)}, ${place}`}]` };
    }
    case "resource": {
      const { resource } = block;
      const place = placeOf(resource.uri);
      if ("text" in resource) {
        return { text: `[Context: ${place}]\n${codeBlock(resource.text)}`, file: { name: place, text: resource.text } };
      }
      const mimeType = resource.mimeType ?? "application/octet-stream";
      const type = mimeType.startsWith("image/") ? "image" : "file";
      const fileName = place.split(/[/\\]/).at(-1) || undefined;
      return { text: `[Attached: ${place}]`, attachment: { type, mimeType, fileName, content: resource.blob } };
    }
  }
}

const oneLine = (text: string) => text.replace(/[\p{Cc}\u2028\u2029]+/gu, " ");

/** A `file:` URI as a path, with the lines of a selection (`#L5:15`, `#L5-L15`) in words. */
function placeOf(uri: string): string {
  const url = URL.parse(uri);
  if (url?.protocol !== "file:") return oneLine(uri);
  const path = percentDecoded(url.pathname).replace(/^\/(?=[A-Za-z]:)/, "");
  const [, first, last = first] = url.hash.match(/^#L(\d+)(?:[:-]L?(\d+))?/) ?? [];
  const lines = !first ? "" : first === last ? `, line ${first}` : `, lines ${first}-${last}`;
  const symbol = url.searchParams.get("symbol");
  return oneLine(`${url.host && `//${url.host}`}${path}${lines}${symbol ? `, symbol ${symbol}` : ""}`);
}

function withTilde(path: string, home: string): string {
  const inHome = home.length > 1 && path.startsWith(home) && /^([/\\]|$)/.test(path.slice(home.length));
  return oneLine(inHome ? `~${path.slice(home.length)}` : path);
}

function provenanceOf(sessionId: string, { provenance, hostname, cwd, sessionKey }: PromptPlace): Prompt["provenance"] {
  if (provenance === "off") return undefined;
  const receipt = {
    bridge: "openclaw-acp",
    originHost: hostname,
    originCwd: cwd,
    acpSessionId: sessionId,
    originSessionId: sessionId,
    targetSession: sessionKey,
  };
  const lines = Object.entries(receipt).map(([name, value]) => `${name}=${oneLine(value)}`);
  return {
    systemInputProvenance: {
      kind: "external_user",
      originSessionId: sessionId,
      sourceChannel: "acp",
      sourceTool: "openclaw_acp",
    },
    ...provenance === "meta+receipt" &&
      { systemProvenanceReceipt: ["[Source Receipt]", ...lines, "[/Source Receipt]"].join("\n") },
  };
}

/** The user's own text, if it is `/new` or `/reset` and may have more to it. `/reset soft` keeps the session. */
export function resetIn(prompt: acp.ContentBlock[]): { at: number; command: string; rest: string } | undefined {
  const { at, typed } = typedIn(prompt);
  const [, command, rest = ""] = typed.match(/^\s*(\/new|\/reset(?!:?\s+soft\b))(?:[:\s]\s*([^]*))?$/i) ?? [];
  return command ? { at, command, rest } : undefined;
}

/**
 * A reset and what follows it as two prompts. In one, the gateway would run the text before the session has its folder
 * and permission mode back. A model's name stays with the command, which switches to that model.
 */
export function splitAtReset(prompt: acp.ContentBlock[], models: Model[]): acp.ContentBlock[][] {
  const reset = resetIn(prompt);
  if (!reset) return [prompt];
  const [, word = "", afterWord = ""] = reset.rest.match(/^(\S+)\s*([^]*)/) ?? [];
  const name = word.toLowerCase();
  const isModel = models.some(({ id, provider, alias }) =>
    [id, provider, alias, `${provider}/${id}`].some((each) => each?.toLowerCase() === name) ||
    (!afterWord && name.length >= SHORTEST_PARTIAL_MODEL && id.toLowerCase().includes(name))
  );
  const [command, text] = isModel ? [`${reset.command} ${word}`, afterWord] : [reset.command, reset.rest];
  const rest = text ? prompt.with(reset.at, { type: "text", text: text }) : prompt.toSpliced(reset.at, 1);
  return rest.length > 0 ? [[{ type: "text", text: command }], rest] : [prompt];
}

/** The correction in a prompt that begins with `/steer`. */
export function withoutSteerCommand(prompt: acp.ContentBlock[]): acp.ContentBlock[] | undefined {
  const { at, typed } = typedIn(prompt);
  const text = typed.match(/^\s*\/(?:steer|tell)[:\s]\s*(\S[^]*)/i)?.[1];
  return text ? prompt.with(at, { type: "text", text }) : undefined;
}

function typedIn(prompt: acp.ContentBlock[]): { at: number; typed: string } {
  const at = prompt.findIndex((block) => block.type === "text" && block.text.trim());
  return { at, typed: prompt[at]?.type === "text" ? prompt[at].text : "" };
}

/** A larger image or file is stored by name only, so that it cannot crowd the ledger's threads out. */
const LARGEST_STORED_BLOB = 2 ** 20;

export function storable(block: acp.ContentBlock): PromptBlock {
  if (block.type === "image" && block.data.length > LARGEST_STORED_BLOB) return { type: "text", text: "[Image]" };
  if (block.type === "resource" && "blob" in block.resource && block.resource.blob.length > LARGEST_STORED_BLOB) {
    return { type: "resource_link", uri: block.resource.uri, name: block.resource.uri };
  }
  return block;
}
