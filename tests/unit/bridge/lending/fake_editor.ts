/** An editor with buffers over a real folder, whose terminal really runs commands. */
import * as acp from "@agentclientprotocol/sdk/unstable";
import { dirname, join } from "node:path";
import { Editor } from "../../../../src/acp/editor.ts";
import { signalTree } from "../../../../src/common/subprocess.ts";
import { makeTempFolder } from "../../../../harness/temp_folder.ts";
import { needs } from "../../../support/system.ts";

export const EVERYTHING = { fs: { readTextFile: true, writeTextFile: true }, terminal: true };

const quoted = (word) => `'${word.replaceAll("'", "'\\''")}'`;

/** With `startup`, it is like Zed: a shell runs that and then the quoted command, and lines end as on a terminal. */
export function fakeEditor({ capabilities = EVERYTHING, startup = "", handlers = {} } = {}) {
  const [buffers, terminals, calls] = [new Map(), [], []];
  const usual = {
    "fs/read_text_file"({ path }) {
      try {
        return { content: buffers.get(path) ?? Deno.readTextFileSync(path) };
      } catch {
        throw acp.RequestError.resourceNotFound(path);
      }
    },
    "fs/write_text_file"({ path, content }) {
      buffers.delete(path);
      Deno.writeTextFileSync(path, content);
    },
    "terminal/create"({ command, args, cwd, env }) {
      const line = `${startup}; (${[command, ...args].map(quoted).join(" ")}) </dev/null`;
      const child = new Deno.Command(startup ? "/bin/sh" : command, {
        args: startup ? ["-c", line] : args,
        cwd,
        env: Object.fromEntries(env.map(({ name, value }) => [name, value])),
        detached: true,
        stdin: "null",
        stdout: "piped",
        stderr: "null",
      }).spawn();
      return { terminalId: `${terminals.push({ pid: child.pid, ended: child.output() }) - 1}` };
    },
    async "terminal/wait_for_exit"({ terminalId }) {
      const { code, signal } = await terminals[terminalId].ended;
      return signal ? { signal } : { exitCode: code };
    },
    async "terminal/output"({ terminalId }) {
      const output = new TextDecoder().decode((await terminals[terminalId].ended).stdout);
      return { output: startup ? output.replaceAll("\n", "\r\n") : output, truncated: false };
    },
    "terminal/kill": ({ terminalId }) => signalTree(terminals[terminalId].pid, "SIGKILL"),
    "terminal/release": ({ terminalId }) => terminals[terminalId].ended,
  };
  function request(method, params, { cancellationSignal: signal }) {
    calls.push(method);
    return new Promise((resolve, reject) => {
      signal?.addEventListener("abort", () => reject(signal.reason));
      if (signal?.aborted) reject(signal.reason);
      Promise.try(handlers[method] ?? usual[method], params, usual[method]).then(resolve, reject);
    });
  }
  return { editor: new Editor({ request }, capabilities, "thread"), buffers, calls };
}

/** A test that gets a folder with `files`, in a folder of its own. */
export function testIn(name, files, body) {
  Deno.test(name, needs("POSIX shell"), async () => {
    const outer = makeTempFolder("editor");
    const root = join(outer, "project");
    Deno.mkdirSync(root);
    for (const [way, text] of Object.entries(files)) {
      Deno.mkdirSync(dirname(join(root, way)), { recursive: true });
      Deno.writeTextFileSync(join(root, way), text);
    }
    try {
      await body(root);
    } finally {
      Deno.removeSync(outer, { recursive: true });
    }
  });
}
