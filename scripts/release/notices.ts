/** The licences of what a release carries of others' work. */
import { join } from "node:path";
import { pathToFileURL } from "node:url";
import { runOrThrow } from "../../harness/run.ts";
import { PLUGIN_ENTRY, PROGRAM, PROJECT_ROOT } from "../project.ts";

export interface Package {
  name: string;
  version: string;
  localPath: string;
  dependencies: string[];
}

/** What `deno info --json` prints. An import that is only of types has no `code`. */
export interface Graph {
  roots: string[];
  modules: { specifier: string; npmPackage?: string; dependencies?: { code?: { specifier: string } }[] }[];
  redirects: Record<string, string>;
  npmPackages: Record<string, Package>;
}

interface Manifest {
  license?: string;
  author?: string | { name?: string };
}

const LICENCE_FILE = /^(licen[cs]e|copying)\b/i;
const NOTICE_FILE = /^(notices?|third.?party.?notices?)\b/i;
const RULE = "=".repeat(80);

export async function thirdPartyNotices(): Promise<string> {
  const packages = packagesIn(await graphOf([PROGRAM.main, ...PROGRAM.jobs, PLUGIN_ENTRY]));
  const opening = "Third-party notices\n\nclaw-acp and its gateway plugin contain the software below.";
  return `${[opening, runtimeNotice(), ...packages.map(noticeOf)].join(`\n\n${RULE}\n`)}\n`;
}

async function graphOf(entries: string[]): Promise<Graph> {
  const root = await Deno.makeTempFile({ prefix: "claw-acp-", suffix: ".js" });
  try {
    await Deno.writeTextFile(root, entries.map((path) => `import ${JSON.stringify(pathToFileURL(path))};\n`).join(""));
    const config = join(PROJECT_ROOT, "deno.json");
    // It would take a drive's letter for a URL's scheme.
    const url = pathToFileURL(root).href;
    return JSON.parse(await runOrThrow([Deno.execPath(), "info", "--json", "--config", config, url]));
  } finally {
    await Deno.remove(root);
  }
}

/** The packages whose code the roots import, with all that those depend on, by name and version. */
export function packagesIn({ roots, modules, redirects, npmPackages }: Graph): Package[] {
  const bySpecifier = new Map(modules.map((module) => [module.specifier, module]));
  const [reached, ids] = [new Set(roots), new Set<string>()];
  for (const specifier of reached) {
    const module = bySpecifier.get(redirects[specifier] ?? specifier);
    if (!module) throw new Error(`Deno's graph lacks ${specifier}. Run "deno check main.ts" to see why.`);
    if (module.npmPackage) ids.add(module.npmPackage);
    for (const { code } of module.dependencies ?? []) if (code) reached.add(code.specifier);
  }
  const found = new Map<string, Package>();
  for (const id of ids) {
    const each = npmPackages[id]!;
    if (each.name.startsWith("@types/")) continue;
    found.set(`${each.name} ${each.version}`, each);
    for (const dependency of each.dependencies) ids.add(dependency);
  }
  return [...found.keys()].sort().map((key) => found.get(key)!);
}

export function noticeOf({ name, version, localPath }: Package): string {
  const { license, author }: Manifest = JSON.parse(textOf(join(localPath, "package.json")));
  const files = [...Deno.readDirSync(localPath)].flatMap((entry) => entry.isFile ? entry.name : []).sort();
  const textsOf = (pattern: RegExp) =>
    files.filter((file) => pattern.test(file)).map((file) => textOf(join(localPath, file))).filter(Boolean);
  const texts = textsOf(LICENCE_FILE);
  const holder = typeof author === "string" ? author : author?.name;
  if (texts.length === 0 && license === "MIT" && holder) {
    texts.push("The package has no licence file. Its manifest names this licence and this author.", mitLicence(holder));
  }
  if (texts.length === 0) {
    throw new Error(
      `${name} ${version} is bundled, but no text of its licence is in ${localPath}. ` +
        "Use a release that has one, or another package.",
    );
  }
  return [`${name} ${version}\nLicence: ${license ?? "as below"}`, ...texts, ...textsOf(NOTICE_FILE)].join("\n\n");
}

function runtimeNotice(): string {
  const source = `https://github.com/denoland/deno/blob/v${Deno.version.deno}`;
  return `Deno ${Deno.version.deno}, the runtime
Licence: MIT

${mitLicence("the Deno authors")}

Deno's own notice is at ${source}/LICENSE.md
It contains V8 (BSD-3-Clause), whose notices are at https://chromium.googlesource.com/v8/v8/+/main/LICENSE
It also contains Rust crates, each with its notice in its source. They are listed in
${source}/Cargo.lock`;
}

/** The terms are those of the project's own licence, which is the same one. */
function mitLicence(holder: string): string {
  return textOf(join(PROJECT_ROOT, "LICENSE")).replace(/^Copyright .*/m, () => `Copyright (c) ${holder}`);
}

function textOf(path: string): string {
  return Deno.readTextFileSync(path).replaceAll("\r\n", "\n").replace(/^\s*\n/, "").trimEnd();
}
