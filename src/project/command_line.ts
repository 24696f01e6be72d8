/** How a model's command is started, by us or by an editor. @module */

/** Nobody is there to page through output, type a password or close an editor. */
export const UNATTENDED = { PAGER: "cat", GIT_PAGER: "cat", GIT_TERMINAL_PROMPT: "0", GIT_EDITOR: "true" };

/**
 * One pipe for both streams keeps their order. Stdin is no pipe, since programs such as ripgrep would search that.
 * The command is an argument, so only the shell that runs it reads it, and its syntax errors are captured too.
 */
const LAUNCHER = 'exec 2>&1 </dev/null; command -v bash >/dev/null && exec bash -c -- "$0"; exec /bin/sh -c -- "$0"';

export const posixArgv = (command: string): string[] => ["/bin/sh", "-c", LAUNCHER, command];

export const CMD_ARGV = ["cmd.exe", "/d", "/s", "/c"];
