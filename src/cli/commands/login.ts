/** The commands that store, forget and hand on what lets this device in. */
import { stampLogin } from "../../gateway/link/login_stamp.ts";
import { LOGIN, readLogin, writeLogin } from "../../gateway/link/stored_login.ts";
import { logOut, stillLetIn } from "../../gateway/login.ts";
import { displayAddress, gatewayId, type Setting } from "../../gateway/target.ts";
import { onlyFiles } from "../../sandbox/grants.ts";
import { isLocked } from "../../sandbox/lock.ts";
import { type Command, startJob } from "../command.ts";
import type { LoginJob } from "../jobs/login.ts";
import type { Flags } from "../../common/flags.ts";
import { checkStorable, getAdmitted, type Refusal, type Survey, TYPED } from "../../settings/login/admission.ts";
import { flaggedLocal, LOCAL_FLAGS, mayOfferLocal, settleLocal } from "../../settings/login/local.ts";
import { say } from "../../settings/login/questions.ts";
import { parseAddress, withScheme } from "../../settings/address.ts";
import {
  CONNECTION_FLAGS,
  type ConnectionSettings,
  connectionSettings,
  loginProfile,
  trustSystemRoots,
} from "../../settings/connection.ts";
import { LEDGER_DIR_FLAG, ledgerDirectory } from "../../settings/ledger.ts";
import { updateGateways } from "../../settings/stored_gateways.ts";

export const login: Command = {
  usage: "login [flags]",
  about: "Connects to the gateway, asks for what is missing, waits for this device to be approved, and stores what\n" +
    "later starts need. An address, secret, certificate or header that a flag gives is stored too.",
  flags: { ...LOCAL_FLAGS, ...CONNECTION_FLAGS, ...LEDGER_DIR_FLAG },
  examples: [
    "claw-acp login",
    "claw-acp login --url wss://gateway.example.com",
    "claw-acp login --url 127.0.0.1:28789",
    "claw-acp login --local",
  ],
  operands: 0,
  plan: (flags) => logIn(flags, { storesFlags: true }),
};

export const logout: Command = {
  usage: "logout [flags]",
  about: "Forgets the gateway's stored address, certificate and secret, and this device's token for it. Threads stay.",
  flags: { ...CONNECTION_FLAGS, ...LEDGER_DIR_FLAG },
  examples: ["claw-acp logout", "claw-acp logout --url wss://gateway.example.com"],
  operands: 0,

  async plan(flags) {
    const ledgerDir = ledgerDirectory(flags);
    const { target } = await connectionSettings(flags, { asksForSecret: true });
    const [id, address] = [gatewayId(target.url), displayAddress(target.url)];
    const hadSecret = await logOut(target, ledgerDir);
    const hadAddress = updateGateways(ledgerDir, ({ addresses, trust, local }) => {
      const profile = loginProfile(flags);
      if (addresses[profile] && gatewayId(addresses[profile]) === id) delete addresses[profile];
      delete trust[id];
      delete local[id];
    });
    if (hadAddress) stampLogin(ledgerDir);
    say(hadSecret || hadAddress ? `Logged out of ${address}.` : `Nothing is stored for ${address}.`);
    const caveat = stillLetIn(target);
    if (caveat) say(caveat);
    return [];
  },
};

export const exportIdentity: Command = {
  usage: "identity export [flags]",
  about: "Connects, and prints this device's key and its token for that gateway as one secret line. Another machine\n" +
    "takes it with --identity-file or CLAW_ACP_IDENTITY. A new --ledger-dir gives a device that can be revoked alone.",
  flags: { ...CONNECTION_FLAGS, ...LEDGER_DIR_FLAG },
  examples: [
    "claw-acp identity export --url wss://gateway.example.com --token-file ~/.claw-token \\\n" +
    "    --ledger-dir ~/ci-device --scopes read,write,approvals | gh secret set CLAW_ACP_IDENTITY",
  ],
  operands: 0,

  async plan(flags) {
    const { target, net } = await connectionSettings(flags);
    const ledgerDir = ledgerDirectory(flags);
    const input = { target, ledgerDir, verbose: flags.has("verbose") };
    return [{ name: "identity", input, grants: { net, ...onlyFiles(ledgerDir) } }];
  },
};

/** An editor gives its flags at every start, and they must not become the defaults of its other entries. */
export async function logIn(flags: Flags, { storesFlags }: { storesFlags: boolean }): Promise<[]> {
  const ledgerDir = ledgerDirectory(flags);
  if (storesFlags && flags.has("url")) checkStorable(parseAddress(withScheme(flags.text("url")!).first, "--url").href);
  const local = storesFlags ? flaggedLocal(flags) : undefined;
  const offersLocal = mayOfferLocal(flags);
  trustSystemRoots();
  const job = {
    ledgerDir,
    verbose: flags.has("verbose"),
    hostname: local ?? offersLocal ? Deno.hostname() : undefined,
  };
  const { target, refused, survey } = await getAdmitted(flags, (connection) => tryInWorker(connection, job));
  const { url, token, password, headers, caCerts, fingerprint, sources = {} } = target;
  const isNew = (...settings: Setting[]) =>
    settings.some((each) => sources[each] === TYPED || (storesFlags && sources[each]?.startsWith("--")));

  if (!isLocked()) {
    updateGateways(ledgerDir, ({ addresses, trust }) => {
      if (isNew("url")) addresses[loginProfile(flags)] = url;
      if (isNew("caCerts", "fingerprint")) trust[gatewayId(url)] = { ca: caCerts?.join("\n"), pin: fingerprint };
    });
  } else if (isNew("caCerts", "fingerprint")) {
    say("This build is locked, so the certificate is not stored. Later starts need the same flag.");
  }
  const earlier = readLogin(target.loginFile!, url);
  writeLogin(target.loginFile!, url, {
    ...earlier,
    ...isNew("token", "password") && { token, password },
    ...isNew("headers") && { headers },
  });
  stampLogin(ledgerDir);

  say(`Logged in to ${displayAddress(url)}.`);
  if (refused) {
    say(
      `The ${refused.kind} from ${refused.source} is wrong, and still comes first. ` +
        "The stored one is used each time that it is refused. Mend or remove it.",
    );
  } else if (!isNew("token", "password") && (earlier?.token || earlier?.password)) {
    const source = [sources.token, sources.password].find((each) => each && each !== LOGIN);
    if (source) say(`The secret from ${source} overrides the stored one.`);
  }
  if (isNew("url") && !isLocked()) {
    say("Later starts use this address, unless --url or OPENCLAW_GATEWAY_URL overrides it.");
  }
  if (offersLocal || local !== undefined) settleLocal({ url, ledgerDir, flagged: local, survey });
  return [];
}

async function tryInWorker({ target, net }: ConnectionSettings, job: Omit<LoginJob, "target">) {
  // What is about to be stored has to be accepted itself, so an earlier login may not stand in for it.
  const input = { ...job, target: { ...target, loginFile: undefined, secretFiles: {} } };
  const grants = { net, ...onlyFiles(job.ledgerDir) };
  const worker = startJob<Refusal | Survey | number>({ name: "login", input, grants });
  const result = await worker.result.finally(worker.end);
  if (typeof result !== "number") return result;
  return result === 0 ? undefined : Deno.exit(result); // The worker has said why.
}
