/** Turns the flags given to `setup` into arguments that are safe to store, and that work from any folder. */
import { Failure } from "../../common/errors.ts";
import { type Flags, flagWords } from "../../common/flags.ts";
import { checkPlainText, parseAddress } from "../address.ts";
import { EDITOR_FLAGS, parseChat } from "../bridge_flags.ts";
import { readCaFile, readSecret, readText } from "../text_files.ts";
import { SECRET_FLAGS } from "../connection.ts";
import { userPath } from "../files.ts";
import { parseFingerprint, parseScopes } from "../remote_values.ts";

/** How the bridge reads the file of each flag that names one. */
const FILE_READERS: Record<string, (path: string, what: string) => unknown> = {
  "token-file": readSecret,
  "password-file": readSecret,
  "identity-file": readSecret,
  "header-file": readText,
  "ca-file": readCaFile,
};

const NO_SECRETS = "setup puts no secret in an editor's configuration.";

export function bridgeArgs(flags: Flags): string[] {
  return flags.entries().filter(([name]) => name in EDITOR_FLAGS).flatMap(([name, given]) =>
    flagWords(name, EDITOR_FLAGS[name]?.value && storedValue(flags, name, given))
  );
}

function storedValue(flags: Flags, name: string, value: string): string {
  if (SECRET_FLAGS.includes(name)) {
    throw new Failure("usage", NO_SECRETS, `Save the ${name} in a file, and give --${name}-file PATH instead.`);
  }
  // A mistake is easier to see here than in an editor's log.
  if (name === "tls-fingerprint") parseFingerprint({ value, source: `--${name}` });
  if (name === "deliver") parseChat(value);
  if (name === "scopes") parseScopes([value]);
  FILE_READERS[name]?.(userPath(value), `the ${name.replace("-", " ")}`);
  switch (EDITOR_FLAGS[name]?.value) {
    case "URL":
      return storedAddress(value);
    case "PATH":
    case "DIR":
      return userPath(value);
    case "N":
    case "SECONDS":
      return String(flags.positiveNumber(name));
    default:
      return value;
  }
}

function storedAddress(text: string): string {
  const url = parseAddress(text, "--url");
  if (url.search) {
    throw new Failure(
      "usage",
      `--url has a query, which may hold a secret, and ${NO_SECRETS}`,
      "Use --token-file or --header-file, or keep the address in OpenClaw's gateway.remote.url.",
    );
  }
  checkPlainText(url);
  // The dashboard's address carries its token in the fragment, which the bridge ignores.
  return text.trim().replace(/#.*/s, "");
}
