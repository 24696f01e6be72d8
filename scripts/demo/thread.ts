import type * as acp from "@agentclientprotocol/sdk/unstable";
import { choose, type Editor, script, until } from "../../harness/mod.ts";
import { type MockTelegram, OWNER } from "../../harness/telegram.ts";
import { ACTIVITY } from "../../src/turn/meta.ts";
import { Transcript } from "./transcript.ts";

const TODO_LIST = "- Water the plants\n- Renew the TLS certificate (expires on Friday)\n- Tidy the desk\n";
const QUESTION = "What is most urgent in TODO.md?";
const FROM_THE_PHONE = "On the train. What comes after that?";
const ANSWER_FOR_THE_PHONE = "The plants: they can wait less than the desk.";

const wordByWord = (text: string) => text.split(/(?<= )/);

/** Asks about a to-do list in `folder`, first in the editor and then by phone, and shows what the editor gets. */
export async function playThread(editor: Editor, folder: string, telegram: MockTelegram): Promise<void> {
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
    const { agentInfo } = await editor.initialize({ _meta: { [ACTIVITY]: true } });
    const sessionId = await editor.newSession(folder);
    transcript.line("session", `${sessionId}, with ${agentInfo?.name} ${agentInfo?.version}`, "dim");
    transcript.line("you", QUESTION);
    await editor.prompt(sessionId, `${QUESTION} ${modelScript}`, { thinking: "low" });

    transcript.line("", "Now a message is sent from a phone. The editor asks for nothing.", "dim");
    telegram.say(OWNER, `${FROM_THE_PHONE} ${script({ text: wordByWord(ANSWER_FOR_THE_PHONE), delayMs: 120 })}`);
    await until(() => editor.text(sessionId).endsWith(ANSWER_FOR_THE_PHONE), { what: "the phone's turn to show" });
  } finally {
    transcript.endPart();
  }
}
