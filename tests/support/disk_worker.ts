/** The far side of `confinedDisk()`. */
import { Disk } from "../../src/project/disk.ts";

let disk;
self.onmessage = async ({ data: { options, method, args }, ports: [port] }) => {
  disk ??= new Disk(options);
  port.postMessage(
    await disk[method](...args).then((value) => ({ value }), ({ name, message }) => ({ name, message })),
  );
  port.close();
};
