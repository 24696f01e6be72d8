/** OpenClaw's configuration, with its variables and secret references resolved. */
import * as z from "zod";
import { resolve } from "../common/builtins.ts";
import { Failure } from "../common/errors.ts";
import { isFields } from "../common/merged.ts";
import { userPath, variable } from "./files.ts";
import { parseJson5, readJson5 } from "./json5_file.ts";
import { exists, findInstallation, type Installation } from "./openclaw_home.ts";
import { readSecret, readText } from "./text_files.ts";

export class OpenClawConfig {
  readonly path: string;
  readonly #values: Configuration;
  /** From the process, else from OpenClaw's files of variables, else from the configuration's own `env` block. */
  readonly variable: LookUp;

  /** `profile` is the one that a flag gives. */
  static async load(profile?: string): Promise<OpenClawConfig> {
    const first = findInstallation(profile);
    const inFiles = await readVariableFiles(first.variableFiles);
    const outer: LookUp = (name) => variable(name) ?? inFiles(name);
    // Those files may move the configuration, but not away from a profile that was asked for.
    return new OpenClawConfig(profile ? first : findInstallation(undefined, outer), outer);
  }

  private constructor(readonly installation: Installation, outer: LookUp) {
    this.path = installation.config;
    const document = installation.configIsNamed || exists(this.path) ? readJson5(this.path) : {};
    const env = isFields(document) && isFields(document.env) ? document.env : {};
    this.variable = (name) => {
      const own = (isFields(env.vars) ? env.vars[name] : undefined) ?? env[name];
      return outer(name) ?? (typeof own === "string" ? expandVariables(own, outer).trim() || undefined : undefined);
    };
    const parsed = configurationSchema((text) => expandVariables(text, this.variable)).safeParse(document);
    if (!parsed.success) {
      const [issue] = parsed.error.issues;
      const where = issue?.path.join(".") || "the top level";
      const fault = issue?.code === "invalid_value" ? `is not ${issue.values.join(" or ")}` : "has the wrong type";
      throw new Failure("usage", `In ${this.path}, ${where} ${fault}.`, "Correct it, or give --url.");
    }
    this.#values = parsed.data;
  }

  get gateway(): Configuration["gateway"] {
    return this.#values.gateway;
  }

  /** `field` is where the value stands, and `flag` is what can take its place, for an error to name. */
  text(value: string | undefined, field: string, flag: string, lookUp = this.variable): string | undefined {
    const required = (name: string) => this.#required(name, field, flag, lookUp);
    const written = value?.trim() ?? "";
    const bare = written.match(/^\$([A-Z_][A-Z0-9_]*)$/)?.[1];
    return (bare ? required(bare) : expandVariables(written, required)) || undefined;
  }

  /** `howToGet` says how a secret that only OpenClaw can read gets here. */
  async secret(value: Secret | undefined, field: string, flag: string, howToGet?: string): Promise<string | undefined> {
    const unavailable = (cause: string, remedy = `Give it with ${flag}.`) =>
      new Failure("usage", `${field} in ${this.path} ${cause}.`, remedy);
    let found;
    if (typeof value !== "object") {
      found = await this.#withProject((lookUp) => this.text(value, field, flag, lookUp));
    } else if (value.source === "env") {
      const name = value.id;
      if (!/^[^=\0]+$/.test(name)) throw unavailable(`names ${JSON.stringify(name)}, which no variable can be called`);
      found = await this.#withProject((lookUp) => this.#required(name, field, flag, lookUp));
    } else if (value.source === "file") {
      found = this.#fromFile(value, unavailable);
    } else {
      throw unavailable(`is kept in a provider of type "${value.source}", which only OpenClaw can read`, howToGet);
    }
    if (found?.includes("\ufffd")) throw unavailable("has bytes that are not UTF-8", "Save its file as UTF-8.");
    return found;
  }

  #required(name: string, field: string, flag: string, lookUp: LookUp): string {
    const found = lookUp(name);
    if (found) return found;
    throw new Failure("usage", `${field} in ${this.path} needs the variable ${name}.`, `Set it, or use ${flag}.`);
  }

  /** A project's `.env` may be a stranger's, so it only fills a gap in a secret, and never says where secrets go. */
  async #withProject<Value>(read: (lookUp: LookUp) => Value): Promise<Value> {
    try {
      return read(this.variable);
    } catch {
      const inProject = await readVariableFiles([resolve(".env")]);
      return read((name) => this.variable(name) ?? (/^OPENCLAW_/i.test(name) ? undefined : inProject(name)));
    }
  }

  #fromFile(reference: Exclude<Secret, string>, unavailable: (cause: string) => Failure): string {
    const { providers, defaults } = this.#values.secrets ?? {};
    const name = reference.provider ?? defaults?.file ?? "default";
    const provider = providers?.[name];
    if (!provider?.path) throw unavailable(`names the provider "${name}", which has no path`);
    const path = userPath(provider.path, this.installation.home);
    if (provider.mode === "singleValue") return readSecret(path, "the secret file");
    const found = atPointer(parseJson5(readText(path, "the secret file"), path), reference.id);
    if (typeof found === "string") return found.trim();
    throw unavailable(`names ${reference.id}, which ${path} lacks`);
  }
}

function atPointer(document: unknown, pointer: string): unknown {
  return pointer.split("/").slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce((value, step) => (value as Record<string, unknown> | undefined)?.[step], document);
}

type Configuration = z.infer<ReturnType<typeof configurationSchema>>;
type Secret = NonNullable<Configuration["gateway"]["auth"]["token"]>;

/**
 * The few values that claw-acp needs. `expand` fills in variables. Secrets and addresses keep theirs until they are
 * used, when a missing one is a fault.
 */
function configurationSchema(expand: (text: string) => string) {
  const text = z.string().transform(expand);
  const word = text.transform((each) => each.trim().toLowerCase());
  const secret = z.union([z.string(), z.object({ source: text, provider: text.optional(), id: text })]);
  const credentials = { token: secret.optional(), password: secret.optional() };
  return z.object({
    gateway: z.object({
      mode: word.pipe(z.enum(["local", "remote"])).optional(),
      port: z.union([z.number(), z.string()]).optional(),
      tls: z.object({ enabled: z.boolean().optional(), certPath: text.optional() }).optional(),
      auth: z.object({ mode: word.optional(), ...credentials }).prefault({}),
      remote: z.object({
        url: z.string().optional(),
        tlsFingerprint: z.string().optional(),
        edgeAuth: z.record(z.string(), secret).optional(),
        ...credentials,
      }).prefault({}),
    }).prefault({}),
    secrets: z.object({
      providers: z.record(z.string(), z.object({ path: text.optional(), mode: text.optional() })).optional(),
      defaults: z.object({ file: text.optional() }).optional(),
    }).optional(),
  });
}

type LookUp = (name: string) => string | undefined;

/** The first file to set a variable wins. A folder is passed over: Python's tools often make one called `.env`. */
async function readVariableFiles(paths: string[]): Promise<LookUp> {
  const present = paths.filter((path) => exists(path) && !Deno.statSync(path).isDirectory);
  if (present.length === 0) return () => undefined;
  const { default: dotenv } = await import("dotenv");
  const files = present.map((path) => new Map(Object.entries(dotenv.parse(readText(path, "the variables file")))));
  return (name) => files.map((file) => file.get(name)?.trim()).find(Boolean);
}

/** Fills in each `${NAME}` that `lookUp` knows. `$${NAME}` stands for the text `${NAME}`. */
function expandVariables(text: string, lookUp: LookUp): string {
  return text.replace(
    /\$(\$)?\{([A-Z_][A-Z0-9_]*)\}/g,
    (whole, escaped, name) => escaped ? whole.slice(1) : lookUp(name) ?? whole,
  );
}
