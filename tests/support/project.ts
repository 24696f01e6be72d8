/** A project on the disk, beside a folder that is none of its business. */
import { dirname, join } from "node:path";
import { makeTempFolder } from "../../harness/temp_folder.ts";
import { Disk } from "../../src/project/disk.ts";
import { permissionsOf } from "../../src/sandbox/grants.ts";
import { has, makeLink } from "./system.ts";

/** Each of `files` is text, bytes or `{ link }`, by its path from the project. A system without links gets none. */
export function makeProject(files = {}) {
  const top = makeTempFolder("project");
  const root = join(top, "project");
  const at = (name) => join(root, name);
  Deno.mkdirSync(root);
  const entries = Object.entries({ "../outside/secret.txt": "OUTSIDE", ...files });
  for (const [name, content] of entries) {
    Deno.mkdirSync(dirname(at(name)), { recursive: true });
    if (typeof content === "string") Deno.writeTextFileSync(at(name), content);
    else if (!content.link) Deno.writeFileSync(at(name), content);
  }
  for (const [name, content] of entries) {
    if (typeof content.link === "string" && has("symbolic links")) makeLink(content.link, at(name));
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
