import { createHash } from "node:crypto";
import { join } from "node:path";
import type { Bundle } from "./bundle.ts";
import { launcherScript, type PackedFile } from "./launcher.ts";
import { type Patch, patched } from "./patch.ts";

interface Contents {
  name: string;
  bytes: Uint8Array;
}

/**
 * Writes a shell script followed by the running Deno and the bundle. Nothing is compressed, which keeps the first start
 * short. Deno is unpacked into a folder of its own, which all builds share.
 */
export async function writeOfflineForm(bundle: Bundle, flags: readonly string[], output: string): Promise<void> {
  const runtime = { name: "claw-acp", bytes: await Deno.readFile(Deno.execPath()) };
  async function read(name: string): Promise<Contents> {
    const code = await Deno.readTextFile(join(bundle.folder, name));
    return { name, bytes: new TextEncoder().encode(name.startsWith("jobs/") ? code : patched(code, HIDDEN_IMPORTS)) };
  }
  const entry = await read(bundle.main);
  const chunks = await Promise.all([...bundle.jobs, ...bundle.chunks].map(read));
  const runtimeId = `deno-${Deno.version.deno}-${digest([runtime])}`;
  const buildId = digest([...chunks, entry], runtimeId, ...flags);

  const script = launcherScript({
    buildId,
    flags,
    runtime: packedIn(runtimeId, runtime),
    chunks: chunks.map((chunk) => packedIn(buildId, chunk)),
    entry: packedIn(buildId, entry),
  });
  await Deno.writeTextFile(output, script, { mode: 0o755 });
  for (const { bytes } of [runtime, ...chunks, entry]) await Deno.writeFile(output, bytes, { append: true });
}

/**
 * Deno begins by reading every chunk that a dynamic import names, which here is every command's. A hidden import takes
 * the permission to read the code, which only the main thread has.
 */
export const HIDDEN_IMPORTS: Patch = {
  purpose: "hide the main thread's dynamic imports",
  from: /\bimport\(("\.\/[\w-]+\.js")\)/g,
  to: "import((0,$1))",
  leftover: /\bimport\s*\(\s*["'`]\.[^)]*\)/,
};

function packedIn(folder: string, { name, bytes }: Contents): PackedFile {
  return { path: `${folder}/${name}`, size: bytes.length };
}

function digest(files: readonly Contents[], ...labels: string[]): string {
  const hash = createHash("sha256").update(labels.join("\0"));
  for (const { name, bytes } of files) hash.update(name).update(bytes);
  return hash.digest("hex").slice(0, 16);
}
