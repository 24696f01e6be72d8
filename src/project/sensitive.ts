/**
 * Which files a model may touch only after a question that names them. `.git` is among them because a hook or a
 * setting written there is run by the user's next git command.
 * @module
 */

/** With all that is beneath them. */
const FOLDERS = /\.(git|ssh|aws|azure|gnupg|kube|openclaw|password-store)|\.config\/(gcloud|gh)/;

const CREDENTIALS = [
  /[._]netrc|\.(envrc|npmrc|pypirc|pgpass|htpasswd|my\.cnf|s3cfg|boto|dockercfg|git-credentials|vault-token)/,
  /\.docker\/config\.json|\.cargo\/credentials(\.toml)?|\.gem\/credentials/,
  /\.?credentials\.json|\.?secrets\.(json|toml|ya?ml)|\.dev\.vars|kubeconfig|[^/]*\.tfstate(\.backup)?/,
  /id_(rsa|dsa|ecdsa|ed25519)([_-][^/.]*)?|[^/]*\.(pem|key|p8|p12|pfx|ppk|jks|keystore|kdbx)/,
];

const ALWAYS = new RegExp(`/((${FOLDERS.source})(/|$)|(${CREDENTIALS.map(({ source }) => source).join("|")})$)`);
const ENV_FILE = /(\/\.env(rc)?[._~-][^/]*|\.env)$/;
const EXAMPLE = /[/._-](example|sample|template|tmpl|dist)([._-][^/]*)?$/;

/** Windows drops a name's last dots and spaces and its `:stream`, and macOS these invisible characters. */
const IGNORED_IN_NAMES = /(?<![. ])[. ]*(:[^/]*)?(?=\/|$)|[\u200c-\u200f\u202a-\u202e\u206a-\u206f\ufeff]/g;

/** `relativePath` is from a folder of the project, with either kind of slash. Letter case does not count. */
export function isSensitiveName(relativePath: string): boolean {
  // Through upper case, so that letters such as "ſ" become what a file system that ignores case takes them for.
  const path = `/${relativePath}`.replaceAll("\\", "/").replace(IGNORED_IN_NAMES, "").toUpperCase().toLowerCase();
  return ALWAYS.test(path) || (ENV_FILE.test(path) && !EXAMPLE.test(path));
}
