/** A project's folders beside its first. A session on the gateway has only one, so the agent is told of the others. */
import { pathWithin } from "../common/paths.ts";
import type { Conversation } from "../gateway/sessions/conversation.ts";
import { quotedPath } from "../gateway/sessions/message_lines.ts";
import type { Editor } from "../acp/editor.ts";

/** In these, the gateway's file tools refuse any path outside the session's folder. */
const CONFINING_MODES = ["read-only", "guarded", "workspace"];

export class FurtherFolders {
  /** The permission mode of the last prompt. */
  #mode: string | undefined;

  constructor(
    readonly paths: string[],
    private readonly conversation: Pick<Conversation, "root" | "row" | "seesFolder">,
    private readonly editor: Pick<Editor, "notice">,
  ) {}

  /** What the agent is told with a prompt. Under a mode that keeps it out, the user is told too, once. */
  advice(): string | undefined {
    if (this.paths.length === 0 || !this.conversation.seesFolder) return undefined;
    const { root, row: { permissionMode: mode } } = this.conversation;
    const barred = mode && CONFINING_MODES.includes(mode) ? this.paths.filter((path) => !pathWithin(root, path)) : [];
    if (barred.length > 0 && mode !== this.#mode) {
      const reason = `The permission mode "${mode}" keeps the gateway's file tools out of ${listed(barred)}.`;
      this.editor.notice(`${reason} To work there, choose another mode, or start claw-acp with --local.`, "warning");
    }
    this.#mode = mode;
    const limit = barred.length > 0 ? ` Your own file tools may not enter ${listed(barred)}.` : "";
    return `The project also has these folders: ${listed(this.paths)}.${limit}`;
  }
}

const listed = (paths: string[]) => paths.map(quotedPath).join(", ");
