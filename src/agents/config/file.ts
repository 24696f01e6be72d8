/** Reads the file of `agents serve`. Whatever is wrong in it is named with its path. */
import { dirname, resolve } from "node:path";
import { toDotPath } from "zod/v4/core";
import { Failure, messageOf, sentence } from "../../common/errors.ts";
import { isOnShare } from "../../common/paths.ts";
import { ON_A_SHARE } from "../../common/windows.ts";
import { homeFolder, userPath } from "../../settings/files.ts";
import { readJson5 } from "../../settings/json5_file.ts";
import { placeOf } from "../chat/places.ts";
import { allowedFolder, realFolder } from "../policy/allowlist.ts";
import { type AgentEntry, type AgentsConfig, BUILT_IN_IDS, type ConfiguredBinding } from "./config.ts";
import { builtInCommand, builtInTraits, isInstalled, OPENCLAW_ONLY_AGENTS, withEnding } from "./programs.ts";
import { type ConfigFile, configFile } from "./schema.ts";

const MINUTE_MS = 60_000;
const HOUR_MS = 60 * MINUTE_MS;
const PEER_EXAMPLES = { telegram: "-100123:topic:7", discord: "123456789012345678" };
const TYPE_NAMES: Record<string, string> = {
  string: "text in quotes",
  number: "a number",
  boolean: "true or false",
  array: "a list in [ ]",
};

export interface ReadConfig {
  config: AgentsConfig;
  /** The workspace roots as they were written, which may be symbolic links. */
  writtenRoots: string[];
  /** What does not stop the server, but will stop an agent. */
  warnings: string[];
}

export function readAgentsConfig(path: string): ReadConfig {
  const parsed = configFile.safeParse(readJson5(path), {
    error(issue) {
      if (issue.code !== "invalid_type") return undefined;
      return issue.input === undefined ? "is missing" : `must be ${TYPE_NAMES[issue.expected] ?? "a block in { }"}`;
    },
  });
  if (parsed.success) return new Reader(path, parsed.data).read();
  // A mistyped key is the cause of the missing one beside it.
  const { issues } = parsed.error;
  const unknown = issues.find((issue) => issue.code === "unrecognized_keys");
  const { path: keys, message } = unknown ?? issues[0]!;
  throw mistake(path, toDotPath([...keys, ...unknown?.keys.slice(0, 1) ?? []]) || "the whole file", message);
}

function mistake(file: string, key: string, fault: string): Failure {
  return new Failure("usage", `In ${file}, ${key} ${sentence(fault)}`);
}

/** Follows the names and paths in a file that has the right shape. */
class Reader {
  readonly #warnings: string[] = [];
  /** Folders that the file names, by their key. */
  readonly #folders = new Map<string, string | undefined>();

  constructor(private readonly path: string, private readonly file: ConfigFile) {}

  read(): ReadConfig {
    const { acp } = this.file;
    const writtenRoots = acp.workspaceRoots.map((root) => this.#absolute(root));
    const shared = writtenRoots.findIndex(isOnShare);
    if (shared >= 0) this.#refuse(`acp.workspaceRoots[${shared}]`, ON_A_SHARE);
    const agents = this.#allowedAgents();
    const config: AgentsConfig = {
      agents,
      defaultAgent: acp.defaultAgent && this.#allowed("acp.defaultAgent", acp.defaultAgent, agents),
      home: homeFolder(),
      workspaceRoots: writtenRoots.map((root, index) =>
        realFolder(root) ?? this.#refuse(`acp.workspaceRoots[${index}]`, `is ${root}, which is not a folder`)
      ),
      allowSenders: acp.allowSenders,
      threadIdleMs: acp.threadBindings.idleHours * HOUR_MS,
      threadMaxAgeMs: acp.threadBindings.maxAgeHours * HOUR_MS,
      maxConcurrentSessions: acp.maxConcurrentSessions,
      agentTtlMs: acp.runtime.ttlMinutes * MINUTE_MS,
      ...acp.runtime.maxRunMinutes && { longestRunMs: acp.runtime.maxRunMinutes * MINUTE_MS },
      keepClosedMs: acp.keepClosedDays === "forever" ? Infinity : acp.keepClosedDays * 24 * HOUR_MS,
      coalesceIdleMs: acp.stream.coalesceIdleMs,
      maxChunkChars: acp.stream.maxChunkChars,
      permissionMode: acp.permissionMode,
      nonInteractivePermissions: acp.nonInteractivePermissions,
      bindings: this.#bindings(agents),
    };
    this.#checkFolders(config);
    if (agents.size === 0) this.#warnings.push("No agent can run until one is listed in acp.allowedAgents.");
    if (writtenRoots.length === 0) this.#warnings.push("No agent can run until acp.workspaceRoots lists a folder.");
    return { config, writtenRoots, warnings: this.#warnings };
  }

  #allowedAgents(): Map<string, AgentEntry> {
    const { allowedAgents } = this.file.acp;
    const allowed = new Map(allowedAgents.flatMap((id) => {
      const program = this.#program(id);
      return program ? [[id, program] as const] : [];
    }));
    for (const { key, id, agent = id, mode, cwd } of this.#gatewayAgents()) {
      if (!allowedAgents.includes(agent) && !allowedAgents.includes(id)) continue;
      const program = this.#program(agent);
      if (program) allowed.set(id, { ...program, mode, cwd });
      else if (!OPENCLAW_ONLY_AGENTS.includes(agent)) this.#refuse(`${key}.agent`, unknownAgent(agent));
      this.#folders.set(`${key}.cwd`, cwd);
    }
    for (const [index, id] of allowedAgents.entries()) {
      if (allowed.has(id)) continue;
      if (!OPENCLAW_ONLY_AGENTS.includes(id)) this.#refuse(`acp.allowedAgents[${index}]`, unknownAgent(id));
      this.#warnings.push(`${id} cannot run until acp.agents.${id}.command names its program.`);
    }
    for (const [id, { command: [program = ""], env }] of allowed) {
      if (!isInstalled(program, env.PATH)) this.#warnings.push(`${id} cannot run until ${program} is installed.`);
    }
    return allowed;
  }

  #program(id: string): AgentEntry | undefined {
    const { command, env = {}, permissionMode } = this.file.acp.agents[id] ?? {};
    const [program, ...args] = command ?? builtInCommand(id, env.PATH) ?? [];
    if (!program) return undefined;
    // Left relative, it would be looked for in the session's folder, where an agent can write.
    const path = /[/\\]/.test(program) ? withEnding(this.#absolute(program)) : program;
    return { command: [path, ...args], env, permissionMode, ...builtInTraits(id, { command, env }) };
  }

  /** Those of OpenClaw's own agents that stand for a coding agent. */
  #gatewayAgents() {
    const { list, entries } = this.file.agents;
    return [
      ...list.map((entry, index) => ({ ...entry, key: `agents.list[${index}]` })),
      ...Object.entries(entries).map(([id, entry]) => ({ ...entry, id, key: `agents.entries.${id}` })),
    ].flatMap(({ key, id, runtime }) => runtime ? [{ key: `${key}.runtime.acp`, id, ...runtime.acp }] : []);
  }

  #bindings(agents: Map<string, AgentEntry>): ConfiguredBinding[] {
    const taken = new Map<string, string>();
    const claim = (key: string, value: string) => {
      if (taken.has(value)) this.#refuse(key, `is the same as ${taken.get(value)}. Change one.`);
      taken.set(value, key);
    };
    return this.file.bindings.flatMap((binding, index) => {
      if (!binding) return [];
      const key = `bindings[${index}]`;
      const { acp: { label, cwd }, match: { channel, accountId, peer } } = binding;
      if (peer.kind !== "direct" && !placeOf(`${channel}:${peer.id}`)) {
        this.#refuse(`${key}.match.peer.id`, `must be an id such as "${PEER_EXAMPLES[channel]}"`);
      }
      claim(`${key}.match`, `${channel} ${accountId} ${peer.id}`);
      if (label) claim(`${key}.acp.label`, `label ${label}`);
      this.#folders.set(`${key}.acp.cwd`, cwd);
      const agentId = this.#allowed(`${key}.agentId`, binding.agentId, agents);
      return [{ agentId, label, cwd, channel, accountId, peer }];
    });
  }

  #checkFolders(config: AgentsConfig): void {
    for (const [key, cwd] of this.#folders) {
      try {
        if (cwd) allowedFolder(config, cwd);
      } catch (error) {
        this.#refuse(key, `cannot be used. ${messageOf(error)}`);
      }
    }
  }

  #allowed(key: string, id: string, agents: Map<string, AgentEntry>): string {
    if (agents.has(id)) return id;
    this.#refuse(key, this.file.acp.allowedAgents.includes(id) ? unknownAgent(id) : notListed(id));
  }

  /** A relative path is taken from the file's folder. */
  #absolute(path: string): string {
    return path.startsWith("~") ? userPath(path) : resolve(dirname(this.path), path);
  }

  #refuse(key: string, fault: string): never {
    throw mistake(this.path, key, fault);
  }
}

const notListed = (id: string) => `is "${id}", which is not allowed. List it in acp.allowedAgents.`;

const unknownAgent = (id: string) =>
  `is "${id}", which has no program. Use one of ${BUILT_IN_IDS.join(", ")}, or set acp.agents.${id}.command.`;
