/** Installs a release that is not published, as its users will: from a server on loopback that has its files. */
import { createHash } from "node:crypto";
import { existsSync } from "node:fs";
import { delimiter, join } from "node:path";
import { unzipSync } from "fflate";
import { extract } from "tar";
import { type Command, runOrThrow } from "../../harness/run.ts";
import { VERSION } from "../../src/common/version.ts";
import { packageManifest, tarballName } from "./npm_packages.ts";
import { archiveName, executableName, targetNamed, TARGETS } from "./targets.ts";

const IS_WINDOWS = Deno.build.os === "windows";
const NAME = executableName(Deno.build.target);
/** On Windows npm is a batch file. */
const script = (...words: Command): Command => IS_WINDOWS ? ["cmd", "/c", ...words] : words;

/** Stands for GitHub, at `repository`, and for npm's registry, at `registry`. */
export class ReleaseServer implements AsyncDisposable {
  readonly #server = Deno.serve({ hostname: "127.0.0.1", port: 0, onListen() {} }, (request) => this.#serve(request));
  readonly registry = `http://127.0.0.1:${this.#server.addr.port}`;
  readonly repository = `${this.registry}/owner/claw-acp`;

  constructor(readonly dist: string) {}

  [Symbol.asyncDispose](): Promise<void> {
    return this.#server.shutdown();
  }

  #serve({ url }: Request): Response {
    const path = decodeURIComponent(new URL(url).pathname);
    const releases = ["latest/download", `download/v${VERSION}`].map((each) => `/owner/claw-acp/releases/${each}/`);
    const folder = releases.find((each) => path.startsWith(each));
    const file = folder && join(this.dist, path.slice(folder.length));
    if (file && existsSync(file)) return new Response(Deno.openSync(file).readable);
    for (const target of [undefined, ...TARGETS]) {
      const [manifest, tarball] = [packageManifest(target), tarballName(target)];
      if (path !== `/${manifest.name}` || !existsSync(join(this.dist, tarball))) continue;
      const digest = createHash("sha512").update(Deno.readFileSync(join(this.dist, tarball))).digest("base64");
      const dist = { tarball: `${this.repository}/releases/latest/download/${tarball}`, integrity: `sha512-${digest}` };
      const versions = { [VERSION]: { ...manifest, dist } };
      return Response.json({ name: manifest.name, "dist-tags": { latest: VERSION }, versions });
    }
    return new Response(null, { status: 404 });
  }
}

/** Each installs into an empty folder, and gives the path of the executable itself. */
export const WAYS_IN: Record<string, (release: ReleaseServer, folder: string) => Promise<string>> = {
  async "the archive"({ dist }, folder) {
    const file = join(dist, archiveName(targetNamed(Deno.build.target)));
    if (IS_WINDOWS) Deno.writeFileSync(join(folder, NAME), unzipSync(Deno.readFileSync(file))[NAME]!);
    else await extract({ file, cwd: folder });
    return join(folder, NAME);
  },

  async "the installer"({ dist, repository }, folder) {
    const command: Command = IS_WINDOWS
      ? ["powershell", "-NoProfile", "-Command", "Get-Content -Raw install.ps1 | Invoke-Expression"]
      : ["sh", "-c", "cat install.sh | sh"];
    // Windows PowerShell cannot load the modules of the PowerShell 7 that may have started us.
    const env = {
      CLAW_ACP_REPOSITORY: repository,
      CLAW_ACP_INSTALL_DIR: folder,
      NO_PROXY: "127.0.0.1",
      PSModulePath: "",
    };
    await runOrThrow(command, { cwd: dist, env });
    return join(folder, NAME);
  },

  /** It asks npm's command what an editor is to start. */
  async npm(release, folder) {
    const env = npmVariables(release, folder);
    await runOrThrow(script("npm", "install", "--global", "--prefix", folder, "claw-acp"), { cwd: folder, env });
    const PATH = [IS_WINDOWS ? folder : join(folder, "bin"), Deno.env.get("PATH")].join(delimiter);
    const settings = await runOrThrow(script("claw-acp", "setup", "acpx"), { cwd: folder, env: { ...env, PATH } });
    return JSON.parse(settings).agents.claw.argv[0];
  },
};

/** With these, npm knows no other registry, and keeps all that it writes in `folder`. */
export function npmVariables({ registry }: ReleaseServer, folder: string): Record<string, string> {
  const settings = {
    registry,
    noproxy: "127.0.0.1",
    cache: join(folder, "cache"),
    userconfig: join(folder, "npmrc"),
    audit: "false",
    fund: "false",
    update_notifier: "false",
  };
  const variables = Object.entries(settings).map(([name, value]) => [`npm_config_${name}`, value]);
  // npm takes these in either case.
  return Object.fromEntries(variables.flatMap(([name, value]) => [[name, value], [name!.toUpperCase(), value]]));
}
