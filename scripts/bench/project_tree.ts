/** A project to search: a git repository of packages, each of which has `findTheNeedle` in one file that counts. */
import { join } from "node:path";
import { runOrThrow } from "../../harness/run.ts";

const [FOLDERS, FILES] = [50, 20];
export const FILES_PER_PACKAGE = FOLDERS * FILES;

const RULES = `node_modules/ dist/ build/ coverage/ .cache/ .idea/ .vscode/* !.vscode/extensions.json .DS_Store *.log
  *.tmp *.swp *.tsbuildinfo *.py[cod] __pycache__/ .env .env.* !.env.example /out /docs/generated`.split(/\s+/);

/** Files of 1 to 15 KB, of which every tenth is not ASCII. */
export async function buildTree(root: string, files: number): Promise<void> {
  await runOrThrow(["git", "init", "--quiet", root]);
  Deno.writeTextFileSync(join(root, ".gitignore"), RULES.join("\n"));
  const line = (at: number) => `export function handle${at}(request: Request) { return answer(request, ${at}); }\n`;
  const texts = Array.from({ length: FILES }, (_, file) => {
    const lines = Array.from({ length: 14 + file * 10 }, (_, at) => line(at));
    return (file % 10 === 9 ? "// Größe → 大小\n" : "") + lines.join("");
  });
  for (let pack = 0; pack < files / FILES_PER_PACKAGE; pack++) {
    const top = join(root, `packages/package-${pack}`);
    for (let folder = 0; folder < FOLDERS; folder++) {
      const path = join(top, `src/area-${folder % 5}/feature-${folder}`);
      Deno.mkdirSync(path, { recursive: true });
      texts.forEach((text, file) => Deno.writeTextFileSync(join(path, `part-${pack}-${folder}-${file}.ts`), text));
    }
    Deno.writeTextFileSync(join(top, ".gitignore"), "/generated\n*.snap\n");
    for (const name of ["needle.ts", "ignored.snap", "ignored.log"]) {
      Deno.writeTextFileSync(join(top, name), "function findTheNeedle(haystack) {}\n");
    }
  }
}
