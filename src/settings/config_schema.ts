/** The few values that claw-acp needs of OpenClaw's configuration. */
import * as z from "zod";

export type Configuration = z.infer<ReturnType<typeof configurationSchema>>;
export type Secret = NonNullable<Configuration["gateway"]["auth"]["token"]>;

/** `expand` fills in variables. Secrets and addresses keep theirs until they are used, when a missing one is a fault. */
export function configurationSchema(expand: (text: string) => string) {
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
