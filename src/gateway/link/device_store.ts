/** Keeps a device's key, and what each gateway has granted it, as files that many processes may use at once. */
import * as z from "zod";
import { sha256Hex } from "../../common/digest.ts";
import { Failure, fileFaultOf, messageOf } from "../../common/errors.ts";
import { removeIfPresent } from "../../common/private_file.ts";
import { type DeviceKey, deviceKey, generateDeviceKey } from "./identity.ts";

export const pairing = z.object({ gateway: z.string(), token: z.string().optional(), scopes: z.array(z.string()) });

export type Pairing = z.infer<typeof pairing>;

export interface Device {
  key(): Promise<DeviceKey>;
  pairing(gateway: string): Pairing | undefined;
  remember(pairing: Pairing): void;
}

/** A fault on this machine: the gateway has not been asked, and has refused nothing. */
export class DeviceFileError extends Failure {
  override readonly name = "DeviceFileError";

  constructor(path: string, fault: string, remedy: string) {
    super(
      "failed",
      `Cannot read this device's identity in ${path}: ${fault}.`,
      `${remedy}, or move it away to pair anew.`,
    );
  }
}

export class DeviceStore implements Device {
  #key: DeviceKey | undefined;

  /** Files are named `<stem>.json` and `<stem>.<gateway>.json`. `warn` is called for any that cannot be written. */
  constructor(private readonly stem: string, private readonly warn: (message: string) => void) {}

  async key(): Promise<DeviceKey> {
    const path = `${this.stem}.json`;
    this.#key ??= readJson(path, deviceKey);
    if (this.#key) return this.#key;
    const fresh = await generateDeviceKey();
    // A link fails where the name is taken, so of two first starts the later one reads the key of the earlier.
    this.#publish(path, fresh, Deno.linkSync);
    return this.#key = readJson(path, deviceKey) ?? fresh;
  }

  pairing(gateway: string): Pairing | undefined {
    return readJson(this.#pairingPath(gateway), pairing);
  }

  remember(granted: Pairing): void {
    this.#publish(this.#pairingPath(granted.gateway), granted, Deno.renameSync);
  }

  /** Gives whether that gateway had granted anything. The key stays, since other gateways know it too. */
  forget(gateway: string): boolean {
    return removeIfPresent(this.#pairingPath(gateway));
  }

  #pairingPath(gateway: string): string {
    return `${this.stem}.${sha256Hex(gateway).slice(0, 16)}.json`;
  }

  #publish(path: string, value: unknown, place: (from: string, to: string) => void): void {
    const draft = `${path}.${crypto.randomUUID()}.tmp`;
    try {
      Deno.writeTextFileSync(draft, `${JSON.stringify(value)}\n`, { mode: 0o600 });
      place(draft, path);
    } catch (error) {
      if (error instanceof Deno.errors.AlreadyExists) return;
      this.warn(`Cannot save ${path}, so the gateway may ask to pair again next time: ${messageOf(error)}`);
    } finally {
      discard(draft);
    }
  }
}

/** At once, since a short command may exit before a queued removal, and a draft holds a secret. */
function discard(path: string): void {
  try {
    Deno.removeSync(path);
  } catch {
    // It was renamed, or never written.
  }
}

function readJson<Value>(path: string, schema: z.ZodType<Value>): Value | undefined {
  try {
    return schema.parse(JSON.parse(new TextDecoder().decode(Deno.readFileSync(path))));
  } catch (error) {
    if (error instanceof Deno.errors.NotFound || error instanceof Deno.errors.NotADirectory) return undefined;
    // A parser's own message would quote the secret.
    if (error instanceof SyntaxError || error instanceof z.ZodError) {
      throw new DeviceFileError(path, "it is damaged", "Restore it");
    }
    throw new DeviceFileError(path, fileFaultOf(error), "Make it a file that this user can read");
  }
}
