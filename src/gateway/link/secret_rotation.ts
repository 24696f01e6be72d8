/** Follows a secret that is replaced while claw-acp runs: in its file, or by a login. */
import { Failure, isFailure } from "../../common/errors.ts";
import { secretLine } from "../../common/secret_line.ts";
import { type GatewayTarget, replaceSecret, type SecretKind } from "../target.ts";
import { refusalBehind } from "./refusals.ts";
import { LOGIN, readLogin } from "./stored_login.ts";

/** Makes `connect` read the secrets' files again after a refusal, and try once more if one has changed. */
export function withRotation<Args extends unknown[], Result>(
  target: GatewayTarget,
  connect: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  /** The secrets that were last refused, until a connection is made. */
  let refused: string | undefined;
  async function attempt(args: Args): Promise<Result> {
    const sent = secretsIn(target);
    try {
      const result = await connect(...args);
      refused = undefined;
      return result;
    } catch (error) {
      if (refusalCode(error).startsWith("AUTH_")) refused = sent;
      throw withFileRemedy(error, target);
    }
  }
  async function replace(): Promise<void> {
    await reread(target);
    if (refused === secretsIn(target)) takeLogin(target);
  }
  return async (...args) => {
    // A gateway counts wrong secrets, so one that it has refused is not sent while the file has another.
    if (refused === secretsIn(target)) await replace();
    const sent = secretsIn(target);
    try {
      return await attempt(args);
    } catch (error) {
      if (!refused || !isFailure(error, "credentials")) throw error;
      if (refused === secretsIn(target)) await replace();
      if (secretsIn(target) === sent) throw error;
      return await attempt(args);
    }
  };
}

const secretsIn = ({ token, password }: Pick<GatewayTarget, SecretKind>) => JSON.stringify([token, password]);

function takeLogin(target: GatewayTarget): void {
  const login = target.loginFile && readLogin(target.loginFile, target.url);
  if (!login || secretsIn(login) === secretsIn(target)) return;
  const sources = target.sources ??= {};
  target.overruled ??= [sources.token, sources.password].find((source) => source && source !== LOGIN);
  for (const kind of ["token", "password"] as const) {
    const secret = login[kind];
    if (secret) replaceSecret(target, kind, secret);
    else target[kind] = undefined;
    sources[kind] = secret && LOGIN;
  }
}

const refusalCode = (error: unknown) => refusalBehind(error)?.details?.code ?? "";

async function reread(target: GatewayTarget): Promise<void> {
  for (const kind of ["token", "password"] as const) {
    const path = target.secretFiles?.[kind];
    const secret = path && await secretIn(path);
    if (!secret) continue;
    replaceSecret(target, kind, secret);
    if (target.overruled) target.sources = { ...target.sources, [kind]: target.overruled };
    target.overruled = undefined;
  }
}

async function secretIn(path: string): Promise<string | undefined> {
  const { readSettingsText } = await import("../../common/text_file.ts");
  try {
    return secretLine(readSettingsText(path)).secret;
  } catch {
    return undefined; // It may be in the middle of being replaced. The refusal's remedy names it.
  }
}

/** The usual remedy asks for a restart, which a secret from a file does not need. */
function withFileRemedy(error: unknown, { secretFiles }: GatewayTarget): unknown {
  const code = refusalCode(error);
  const kind = (["token", "password"] as const).find((each) => code === `AUTH_${each.toUpperCase()}_MISMATCH`);
  const path = kind && secretFiles?.[kind];
  if (!path || !(error instanceof Failure)) return error;
  const remedy = `Put its gateway.auth.${kind} alone in the --${kind}-file, ${path}, then try again.`;
  return new Failure(error.kind, error.reason, remedy, { cause: error.cause });
}
