/** The few values that claw-acp needs of OpenClaw's configuration, with its variables and secret references resolved. */
import { join } from "node:path";
import { parseEnv } from "node:util";
import * as z from "zod";
import { Failure } from "../../errors.ts";
import { readOptionalText, readSecret, readText, userPath, variable } from "./files.ts";
import { isFields, parseJson5, readJson5 } from "./json5_file.ts";
import { exists, openclawConfigPath, openclawStateFolder } from "./openclaw_home.ts";

const secret = z.union([
  z.string(),
  z.object({ source: z.string(), provider: z.string().default("default"), id: z.string() }),
]);
const word = z.string().trim().toLowerCase();
const credentials = { token: secret.optional(), password: secret.optional() };

const configuration = z.object({
  gateway: z.object({
    mode: word.pipe(z.enum(["local", "remote"])).optional(),
    port: z.union([z.number(), z.string()]).optional(),
    tls: z.object({ enabled: z.boolean().optional(), certPath: z.string().optional() }).optional(),
    auth: z.object({ mode: word.optional(), ...credentials }).prefault({}),
    remote: z.object({
      url: z.string().optional(),
      tlsFingerprint: z.string().optional(),
      edgeAuth: z.record(z.string(), secret).optional(),
      ...credentials,
    }).prefault({}),
  }).prefault({}),
  secrets: z.object({
    providers: z.record(z.string(), z.object({ path: z.string().optional(), mode: z.string().optional() })).optional(),
  }).optional(),
  env: z.record(z.string(), z.unknown()).optional(),
});

export type Secret = z.infer<typeof secret>;

export class OpenClawConfig {
  readonly path = openclawConfigPath();
  readonly #values: z.infer<typeof configuration>;
  readonly #dotEnv: Record<string, string | undefined>;

  constructor() {
    const present = variable("OPENCLAW_CONFIG_PATH") || exists(this.path);
    const parsed = configuration.safeParse(present ? readJson5(this.path) : {});
    if (!parsed.success) {
      const [issue] = parsed.error.issues;
      const where = issue?.path.join(".") || "the top level";
      const fault = issue?.code === "invalid_value" ? `is not ${issue.values.join(" or ")}` : "has the wrong type";
      throw new Failure("usage", `In ${this.path}, ${where} ${fault}.`, "Correct it, or give --url.");
    }
    this.#values = parsed.data;
    this.#dotEnv = parseEnv(readOptionalText(join(openclawStateFolder(), ".env"), "the variables file") ?? "");
  }

  get gateway(): z.infer<typeof configuration>["gateway"] {
    return this.#values.gateway;
  }

  /** From the process, else from OpenClaw's `.env`, else from the configuration's own `env` block. */
  variable(name: string): string | undefined {
    const { env = {} } = this.#values;
    const configured = (isFields(env.vars) ? env.vars[name] : undefined) ?? env[name];
    return variable(name) || this.#dotEnv[name]?.trim() || (typeof configured === "string" ? configured : undefined);
  }

  /** `field` is where the value stands, and `flag` is what can take its place, for an error to name. */
  resolve(value: Secret | undefined, field: string, flag: string): string | undefined {
    const unavailable = (cause: string) =>
      new Failure(
        "usage",
        `${field} in ${this.path} ${cause}.`,
        `Give it with ${flag}.`,
      );
    const required = (name: string) => {
      if (!/^[^=\0]+$/.test(name)) throw unavailable(`names ${JSON.stringify(name)}, which no variable can be called`);
      const found = this.variable(name);
      if (found) return found;
      throw new Failure(
        "usage",
        `${field} in ${this.path} needs the variable ${name}.`,
        `Set it, or use ${flag}.`,
      );
    };
    if (value === undefined) return undefined;
    if (typeof value === "string") {
      const references = /\$(\$\{)|\$\{([A-Z_][A-Z0-9_]*)\}|^\$([A-Z_][A-Z0-9_]*)$/g;
      return value.trim().replace(references, (_, escaped, braced, bare) => escaped ?? required(braced ?? bare)) ||
        undefined;
    }
    if (value.source === "env") return required(value.id);
    if (value.source !== "file") {
      throw unavailable(`is kept in a provider of type "${value.source}", which claw-acp does not use`);
    }
    const provider = this.#values.secrets?.providers?.[value.provider];
    if (!provider?.path) throw unavailable(`names the provider "${value.provider}", which has no path`);
    const path = userPath(provider.path);
    if (provider.mode === "singleValue") return readSecret(path, "the secret file");
    const found = atPointer(parseJson5(readText(path, "the secret file"), path), value.id);
    if (typeof found === "string") return found.trim();
    throw unavailable(`names ${value.id}, which ${path} lacks`);
  }
}

function atPointer(document: unknown, pointer: string): unknown {
  return pointer.split("/").slice(1)
    .map((step) => step.replaceAll("~1", "/").replaceAll("~0", "~"))
    .reduce((value, step) => (value as Record<string, unknown> | undefined)?.[step], document);
}
