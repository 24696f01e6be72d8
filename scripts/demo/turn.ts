import type * as acp from "@agentclientprotocol/sdk/unstable";
import { choose, type Editor, script } from "../../harness/mod.ts";
import { Transcript } from "./transcript.ts";

const TODO_LIST = "- Water the plants\n- Renew the TLS certificate (expires on Friday)\n- Tidy the desk\n";
const QUESTION = "What is most urgent in TODO.md?";

const wordByWord = (text: string) => text.split(/(?<= )/);

/** Writes a to-do list into `folder`, asks about it, and shows the thinking, tool call, approval and answer. */
export async function playTurn(editor: Editor, folder: string): Promise<void> {
  await Deno.writeTextFile(`${folder}/TODO.md`, TODO_LIST);
  const modelScript = script(
    {
      think: wordByWord("I have not seen that file yet, so I should read it before I answer."),
      text: wordByWord("Let me look at the list."),
      tools: [{ name: "exec", args: { command: "cat TODO.md", workdir: folder } }],
      delayMs: 70,
    },
    {
      text: wordByWord("Renew the TLS certificate: it expires on Friday, and nothing else has a deadline."),
      delayMs: 70,
    },
  );

  const transcript = new Transcript();
  editor.handlers["session/update"] = ({ update }: acp.SessionNotification) => transcript.update(update);
  editor.handlers["session/request_permission"] = (request: acp.RequestPermissionRequest) => {
    const choices = request.options.map(({ name }) => `[${name}]`).join(" ");
    transcript.line("approval", `${request.toolCall.title ?? ""}\n${choices}  The demo allows it once.`, "yellow");
    return choose("allow_once")(request);
  };

  try {
    const { agentInfo } = await editor.initialize();
    const sessionId = await editor.newSession(folder);
    transcript.line("session", `${sessionId}, with ${agentInfo?.name} ${agentInfo?.version}`, "dim");
    transcript.line("you", QUESTION);
    const { stopReason } = await editor.prompt(sessionId, `${QUESTION} ${modelScript}`, { thinking: "low" });
    transcript.line("end", stopReason, "dim");
  } finally {
    transcript.endPart();
  }
}
