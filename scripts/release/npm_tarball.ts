/** Packs an npm package. The same files give the same bytes, on every system and at every time. */
import { Buffer } from "node:buffer";
import { gzipSync } from "fflate";
import { Header } from "tar";

const BLOCK = 512;
/** The time that npm itself gives to the files of a package. */
const MTIME = new Date("1985-10-26T08:15:00Z");

/** `files` are by their path in the package, and `executables` are some of those paths. */
export function npmTarball(files: Record<string, string | Uint8Array>, executables: string[] = []): Uint8Array {
  const entries = Object.keys(files).sort().flatMap((name) => {
    const content = files[name]!;
    const bytes = typeof content === "string" ? new TextEncoder().encode(content) : content;
    const padding = new Uint8Array((BLOCK - bytes.length % BLOCK) % BLOCK);
    return [header(name, bytes.length, executables.includes(name) ? 0o755 : 0o644), bytes, padding];
  });
  return gzipSync(Buffer.concat([...entries, new Uint8Array(2 * BLOCK)]), { mtime: 0 });
}

function header(name: string, size: number, mode: number): Uint8Array {
  const block = Buffer.alloc(BLOCK);
  const fields = new Header({ path: `package/${name}`, type: "File", size, mode, uid: 0, gid: 0, mtime: MTIME });
  const needsExtension = fields.encode(block);
  if (needsExtension) throw new Error(`${name} does not fit a tar header. Give it a shorter name, in ASCII.`);
  return block;
}
