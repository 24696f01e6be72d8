import type { Delivery } from "../gateway/posts/delivery.ts";
import type { FolderSample } from "../gateway/sessions/same_folder.ts";
import type { GatewayTarget } from "../gateway/target.ts";
import type { GivenLimits } from "../ledger/limits.ts";
import type { AccessMode } from "../project/access.ts";
import type { WorkerPorts } from "../project/workers.ts";

export type Provenance = "off" | "meta" | "meta+receipt";

/** Which gateway session a new thread uses. Flags give the defaults, and a request's `_meta` wins over them. */
export interface SessionChoice {
  key?: string;
  label?: string;
  /** The folder's latest thread. */
  latest?: boolean;
  requireExisting: boolean;
  reset: boolean;
  prefixCwd: boolean;
}

/** The command that an editor would run to start this bridge, without its secrets. */
export interface TerminalLogin {
  command: string;
  args: string[];
  env: Record<string, string>;
}

/** What the agent may use on this machine. */
export interface Lending {
  /** Who holds the project's files, if they are lent: our workers, or the editor alone. */
  files?: "disk" | "editor";
  workers?: WorkerPorts;
  /** Fixed by the flags of `run`. Otherwise each thread has its own. */
  access?: AccessMode;
  /** Those with the gateway's secrets, which the editor's terminal may have too. */
  hiddenVariables: string[];
  /** claw-acp's own state and secrets, which are sensitive wherever they lie. */
  guarded: string[];
}

/** All that the bridge is told. It reads no flag, variable or file of the user's itself. */
export interface BridgeSettings {
  target: GatewayTarget;
  /** The address is only a guess. */
  isUnconfigured?: boolean;
  /** Absent where no editor drives the bridge. */
  login?: TerminalLogin;
  ledgerDir: string;
  ledgerLimits: GivenLimits;
  session: SessionChoice;
  agentId?: string;
  provenance: Provenance;
  graceMs: number;
  /** Present with `--local`, `--editor-tools` or `--mcp`. */
  lending?: Lending;
  /** Threads show what happens in them elsewhere, to a client that can take it. */
  live: boolean;
  /** A run goes on when its editor has gone. */
  keepsRuns: boolean;
  /** A prompt is answered as soon as the gateway has it. Only with `keepsRuns`. */
  detaches: boolean;
  /** Each prompt runs in the gateway's read-only mode, or is refused. Only for a client that waits for its answers. */
  readOnly?: boolean;
  /** The client deletes its threads, so one that could not be deleted is not begun. */
  ephemeral?: boolean;
  /** The client shows and sets no options or commands, and leaves after one turn. */
  isHeadless?: boolean;
  /** The chat that also gets each final answer. */
  delivery?: Delivery;
  /** Present with `--mcp`. `environment` is what a server that we start inherits. */
  mcp?: { environment: Record<string, string> };
  verbose: boolean;
  /** The user's home folder and this host's name, which the sandbox hides. */
  home: string;
  hostname: string;
  /** Of the folder that this process was started for. */
  sample?: FolderSample;
}
