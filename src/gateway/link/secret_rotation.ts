/** Follows a secret that is replaced in its file while claw-acp runs. */
import { Failure, isFailure } from "../../common/errors.ts";
import { secretLine } from "../../common/secret_line.ts";
import { type GatewayTarget, replaceSecret } from "../target.ts";
import { GatewayRpcError } from "./frames.ts";

/** Makes `connect` read the secrets' files again after a refusal, and try once more if one has changed. */
export function withRotation<Args extends unknown[], Result>(
  target: GatewayTarget,
  connect: (...args: Args) => Promise<Result>,
): (...args: Args) => Promise<Result> {
  let refused = false;
  async function attempt(args: Args): Promise<Result> {
    try {
      const result = await connect(...args);
      refused = false;
      return result;
    } catch (error) {
      refused ||= refusalCode(error).startsWith("AUTH_");
      throw withFileRemedy(error, target);
    }
  }
  return async (...args) => {
    // A gateway counts wrong secrets, so one that it has refused is not sent while the file has another.
    if (refused) await reread(target);
    const { token, password } = target;
    try {
      return await attempt(args);
    } catch (error) {
      if (!refused || !isFailure(error, "credentials")) throw error;
      await reread(target);
      if (target.token === token && target.password === password) throw error;
      return await attempt(args);
    }
  };
}

function refusalCode(error: unknown): string {
  return error instanceof Failure && error.cause instanceof GatewayRpcError
    ? error.cause.error.details?.code ?? ""
    : "";
}

async function reread(target: GatewayTarget): Promise<void> {
  for (const kind of ["token", "password"] as const) {
    const path = target.secretFiles?.[kind];
    const secret = path && await secretIn(path);
    if (secret) replaceSecret(target, kind, secret);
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
