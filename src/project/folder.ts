/**
 * What the project's tools need of the machine that has the project. A worker with no network provides it, or the editor.
 * A method that refuses throws a `Failure`, whose message the model reads.
 * @module
 */

/** A path that has been found to lie within the thread's folders, also once its links are followed. */
export interface Located {
  /** Absolute, and spelled as the thread's folder is, since that is how an editor knows its files. */
  path: string;
  /** From the thread's first folder, with `/` between names. Absolute for a path in a further folder. */
  name: string;
  /** It is in `.git`, or is a file that commonly holds secrets, by its own name or by that of a link's target. */
  isSensitive: boolean;
}

/** `text` is all of the file exactly, with its byte order mark and line ends. `data` is base64. */
export type Contents = { kind: "text"; text: string } | { kind: "image"; mimeType: string; data: string };

export interface Query {
  /** A located folder or file. */
  path: string;
  glob?: string;
}

/** Lines for the model. `isCut` where there were more than it is given. */
export interface Found {
  lines: string[];
  isCut: boolean;
  /** What was passed over and should be known, in a sentence, such as files that were too large to search. */
  note?: string;
}

export interface Folder {
  locate(path: string): Promise<Located>;
  /** Undefined if there is no such file. */
  read(path: string): Promise<Contents | undefined>;
  /** Fails, and changes nothing, unless the file still holds `before`. For either text, null means no file. */
  write(path: string, before: string | null, after: string | null): Promise<void>;
  /** Each line is a file's name. */
  list(query: Query): Promise<Found>;
  /** Each line is `name:number:text`. `pattern` is a regular expression. Sensitive files are not searched. */
  search(query: Query & { pattern: string }): Promise<Found>;
}

export interface CommandRequest {
  /** One line for the system's shell. */
  command: string;
  cwd: string;
  /** Absent for no limit. */
  timeoutMs?: number;
}

export interface CommandEnd {
  /** Stdout and stderr as they came. Of a long one, its start and its end, with a line between that says so. */
  output: string;
  exit: { code: number | null; signal: string | null };
  timedOut: boolean;
  /** The process group of what it has left running in the background. */
  leftover?: number;
}

export interface CommandWatcher {
  /** The output so far, piece by piece. */
  onOutput(text: string): void;
  /** The command runs in this terminal of the editor's, which shows its output by itself. */
  onTerminal(terminalId: string): void;
}

/** When `signal` aborts, the command and all that it has started are ended, and the promise rejects. */
export type RunCommand = (request: CommandRequest, watcher: CommandWatcher, signal: AbortSignal) => Promise<CommandEnd>;
