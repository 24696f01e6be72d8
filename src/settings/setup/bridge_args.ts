/** Turns the flags given to `setup` or `agents init` into arguments that are safe to store, and that work from any folder. */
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

export function bridgeArgs(flags: Flags): string[] {
  const given = flags.entries().filter(([name]) => name in EDITOR_FLAGS);
  return storableArgs(flags, given, "setup puts no secret in an editor's configuration.");
}

/** `noSecrets` is the sentence with which one is refused. */
export function storableArgs(flags: Flags, given: [name: string, value: string][], noSecrets: string): string[] {
  return given.flatMap(([name, value]) =>
    flagWords(name, EDITOR_FLAGS[name]?.value && storedValue(flags, name, value, noSecrets))
  );
}

function storedValue(flags: Flags, name: string, value: string, noSecrets: string): string {
  if (SECRET_FLAGS.includes(name)) {
    throw new Failure("usage", noSecrets, `Save the ${name} in a file, and give --${name}-file PATH instead.`);
  }
  // A mistake is easier to see here than in an editor's log.
  if (name === "tls-fingerprint") parseFingerprint({ value, source: `--${name}` });
  if (name === "deliver") parseChat(value);
  if (name === "scopes") parseScopes([value]);
  FILE_READERS[name]?.(userPath(value), `the ${name.replace("-", " ")}`);
  switch (EDITOR_FLAGS[name]?.value) {
    case "URL":
      return storedAddress(value, noSecrets);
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

function storedAddress(text: string, noSecrets: string): string {
  const url = parseAddress(text, "--url");
  if (url.search) {
    throw new Failure(
      "usage",
      `--url has a query, which may hold a secret, and ${noSecrets}`,
      "Use --token-file or --header-file, or keep the address in OpenClaw's gateway.remote.url.",
    );
  }
  checkPlainText(url);
  // The dashboard's address carries its token in the fragment, which the bridge ignores.
  return text.trim().replace(/#.*/s, "");
}
