/** Writes a release's files into dist/. */
import { existsSync } from "node:fs";
import { join, relative } from "node:path";
import { buildExecutable } from "../build/build_executable.ts";
import { pluginPackage } from "../build/plugin_bundle.ts";
import { PROJECT_ROOT } from "../project.ts";
import { agentJson } from "./agent_json.ts";
import { sha256OfFile, writeArchive } from "./archive.ts";
import { formula } from "./formula.ts";
import { thirdPartyNotices } from "./notices.ts";
import { type Files, mainPackage, tarballName, targetPackage } from "./npm_packages.ts";
import { archiveName, executableName, type Packed, type Target, TARGETS } from "./targets.ts";

const DIST = join(PROJECT_ROOT, "dist");

const ownFile = (name: string) => Deno.readTextFileSync(new URL(name, import.meta.url));
const projectFile = (name: string) => Deno.readTextFileSync(join(PROJECT_ROOT, name));

function write(files: Files, folder = DIST): void {
  for (const [name, contents] of Object.entries(files)) {
    Deno.writeFileSync(
      join(folder, name),
      typeof contents === "string" ? new TextEncoder().encode(contents) : contents,
    );
  }
  if (folder === DIST) report(Object.keys(files));
}

const report = (names: string[]) => console.error(`Wrote ${names.join(", ")} into ${relative(Deno.cwd(), DIST)}.`);

/** Builds one target, and packs it as an archive with its checksum, and as an npm package. */
export async function packTarget(
  target: Target,
  { repository, requiresCompiled }: { repository?: string; requiresCompiled: boolean },
): Promise<void> {
  await Deno.mkdir(DIST, { recursive: true });
  const contents = await Deno.makeTempDir({ dir: DIST, prefix: ".package-" });
  try {
    const name = executableName(target.triple);
    const { form, path } = await buildExecutable({ target: target.triple, output: join(contents, name) });
    if (form !== "compiled" && requiresCompiled) {
      throw new Error("A release needs the compiled form. Build where deno compile can download its runtime.");
    }
    const licences = { LICENSE: projectFile("LICENSE"), NOTICES: await thirdPartyNotices() };
    write(licences, contents);
    await writeArchive(contents, join(DIST, archiveName(target)));
    report([archiveName(target), "its .sha256"]);
    write({
      [tarballName(target)]: targetPackage(target, { ...licences, [name]: Deno.readFileSync(path) }, repository),
    });
  } finally {
    await Deno.remove(contents, { recursive: true });
  }
}

/** An archive's name has no version, so one counts only beside this version's npm package. */
function packedTargets(): Packed[] {
  return TARGETS.filter((target) =>
    [archiveName(target), tarballName(target)].every((name) => existsSync(join(DIST, name)))
  )
    .map((target) => ({ ...target, sha256: sha256OfFile(join(DIST, archiveName(target))) }));
}

/** Writes the ways in that all targets share. Those that download need the `repository`. */
export async function writeWaysIn(repository: string | undefined): Promise<void> {
  const targets = packedTargets();
  if (targets.length === 0) throw new Error("dist/ has no archive of this version. Package a target first.");
  const plugin = await pluginPackage();
  write({
    [tarballName()]: mainPackage(
      { LICENSE: projectFile("LICENSE"), "README.md": projectFile("README.md") },
      repository,
    ),
    [plugin.name]: plugin.bytes,
    Containerfile: ownFile("Containerfile"),
  });
  if (!repository) return console.error("With --repository, the installers and the Homebrew formula are written too.");
  const installer = (name: string) => [name, ownFile(name).replace("@REPOSITORY@", repository)];
  write({
    ...Object.fromEntries(["install.sh", "install.ps1"].map(installer)),
    "claw-acp.rb": formula(repository, targets),
  });
}

export function writeRegistryEntry(repository: string): void {
  const targets = packedTargets();
  const missing = TARGETS.filter(({ triple }) => !targets.some((each) => each.triple === triple)).map(archiveName);
  if (missing.length > 0) throw new Error(`dist/ lacks ${missing.join(", ")}. Package every target first.`);
  write({
    "agent.json": `${JSON.stringify(agentJson(repository, targets), null, 2)}\n`,
    "icon.svg": ownFile("icon.svg"),
  });
}
