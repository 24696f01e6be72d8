import type { Flags, FlagTable } from "../common/flags.ts";
import type { Work } from "./jobs.ts";

export type Job = Work & {
  /**
   * Gives the jobs to start anew, if this first one steps aside before it has settled. What it leaves is passed on
   * unread, and has no part in the next grants.
   */
  restart?(left: unknown): Promise<Job[]>;
};

/** A command's part on the main thread, which may read flags, variables and files, but no editor's or gateway's data. */
export interface Command {
  usage: string;
  about: string;
  flags: FlagTable;
  examples: string[];
  /** The most words that it takes besides flags. */
  operands: number;
  /** The first job gives the exit status, and any others work beside it. */
  plan(flags: Flags): Job[] | Promise<Job[]>;
}

/** The commands by name, each with a line for the list of them. */
export type CommandTable = Record<string, { summary: string; load(): Promise<{ command: Command }> }>;
