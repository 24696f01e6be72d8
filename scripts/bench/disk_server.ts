/** Lists or searches the folder that is its argument, for each line of JSON on stdin. */
import { stdin } from "node:process";
import { createInterface } from "node:readline";
import { Disk } from "../../src/project/disk.ts";

const disk = new Disk({ folders: Deno.args, guarded: [] });
for await (const line of createInterface(stdin)) {
  const query = JSON.parse(line);
  console.log(JSON.stringify(await ("pattern" in query ? disk.search(query) : disk.list(query))));
}
