/** All that a worker may reach. What is not listed, the runtime denies. */
export interface Grants {
  /** `host:port` pairs, or `true` for the whole network. */
  net?: string[] | true;
  read?: string[] | true;
  write?: string[] | true;
  /** Starting programs, which also takes reading the environment that they inherit. */
  subprocesses?: boolean;
}

/** Reading and writing these files and folders, and nothing else. */
export const onlyFiles = (...paths: string[]): Grants => ({ read: paths, write: paths });

export function permissionsOf(grants: Grants): Deno.PermissionOptionsObject {
  const listed = (scope: string[] | true | undefined) => scope === true || (scope?.length ? scope : false);
  return {
    net: listed(grants.net),
    read: listed(grants.read),
    write: listed(grants.write),
    run: grants.subprocesses ?? false,
    env: grants.subprocesses ?? false,
    sys: false,
    ffi: false,
    import: false,
  };
}

/** The `host:port` of an address, with the port spelled out: a bare host would grant all of its ports. */
export function hostAndPort(address: string): string {
  const url = new URL(address);
  return `${url.hostname}:${url.port || (url.protocol === "wss:" || url.protocol === "https:" ? 443 : 80)}`;
}
