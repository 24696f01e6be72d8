/** The name under which a gateway lists a device, and credits it with a prompt or an approval. */

const BRIDGE_NAME = "claw-acp";

/** What `openclaw acp` calls itself. Stored rows have it from claw-acp too. */
const SHARED_NAME = "ACP";

/**
 * When a gateway pairs a device on its own host, it revokes those of the same name that it paired that way before. So
 * each name ends in the start of the device's id, which is the same wherever its key is taken.
 */
export function deviceName(deviceId: string): string {
  return `${BRIDGE_NAME} (${deviceId.slice(0, 8)})`;
}

export function isBridgeName(name: string): boolean {
  return name === SHARED_NAME || name.replace(/ \([0-9a-f]{8}\)$/, "") === BRIDGE_NAME;
}
