/** A project on the disk, beside a folder that is none of its business. */
import { dirname, join } from "node:path";
import { makeTempFolder } from "../../harness/temp_folder.ts";
import { Disk } from "../../src/project/disk.ts";
import { permissionsOf } from "../../src/sandbox/grants.ts";

/** Each of `files` is text, bytes or `{ link }`, by its path from the project. */
export function makeProject(files = {}) {
  const top = makeTempFolder("project");
  const root = join(top, "project");
  const at = (name) => join(root, name);
  Deno.mkdirSync(root);
  for (const [name, content] of Object.entries({ "../outside/secret.txt": "OUTSIDE", ...files })) {
    Deno.mkdirSync(dirname(at(name)), { recursive: true });
    if (typeof content === "string") Deno.writeTextFileSync(at(name), content);
    else if (content.link) Deno.symlinkSync(content.link, at(name));
    else Deno.writeFileSync(at(name), content);
  }
  return {
    root,
    at,
    disk: new Disk({ folders: [root], guarded: [] }),
    text: (name) => Deno.readTextFileSync(at(name)),
    names: (name = ".") => Array.from(Deno.readDirSync(at(name)), (entry) => entry.name).sort(),
    [Symbol.dispose]: () => Deno.removeSync(top, { recursive: true }),
  };
}

/** A `Disk` in a worker that has only `grants`. */
export function confinedDisk(options, grants) {
  const worker = new Worker(import.meta.resolve("./disk_worker.ts"), {
    type: "module",
    deno: { permissions: permissionsOf(grants) },
  });
  const call = async (method, ...args) => {
    const { port1, port2 } = new MessageChannel();
    worker.postMessage({ options, method, args }, [port2]);
    const { data } = await new Promise((resolve) => port1.onmessage = resolve);
    port1.close();
    if (data.name) throw Object.assign(new Error(), data);
    return data.value;
  };
  return { call, [Symbol.dispose]: () => worker.terminate() };
}

/** For `assert.rejects`. */
export const refusal = (message) => ({ name: "Failure", message });
