/** A self-signed certificate for 127.0.0.1, made in this process: a release's runner may have no openssl. */
import { Buffer } from "node:buffer";
import { createPrivateKey, sign } from "node:crypto";
import { sha256Hex } from "../../src/common/digest.ts";

export interface Certificate extends Deno.TlsCertifiedKeyPem {
  /** As `--tls-fingerprint` takes it. */
  fingerprint: string;
}

const DAY_MS = 86_400_000;

/** One DER value, of less than 64 KiB. */
const tagged = (tag: number) => (...parts: Uint8Array[]): Uint8Array => {
  const body = Buffer.concat(parts);
  const size = body.length < 0x100 ? [body.length] : [body.length >> 8, body.length & 0xff];
  return Uint8Array.of(tag, ...body.length < 0x80 ? [] : [0x80 + size.length], ...size, ...body);
};
const [sequence, set, bitString, octetString] = [tagged(0x30), tagged(0x31), tagged(0x03), tagged(0x04)];
const integer = (value: number) => tagged(0x02)(Uint8Array.of(value));
const objectId = (hex: string) => tagged(0x06)(Uint8Array.fromHex(hex));
const utcTime = (ms: number) => tagged(0x17)(Buffer.from(new Date(ms).toISOString().replace(/^..|[-:T]|\.\d+/g, "")));

const ECDSA_WITH_SHA256 = sequence(objectId("2a8648ce3d040302"));
const COMMON_NAME = objectId("550403");
const SUBJECT_ALT_NAME = objectId("551d11");
const VERSION_3 = tagged(0xa0)(integer(2));
const LOOPBACK = tagged(0x87)(Uint8Array.of(127, 0, 0, 1));

const pem = (label: string, der: Uint8Array) =>
  `-----BEGIN ${label}-----\n${der.toBase64().match(/.{1,64}/g)!.join("\n")}\n-----END ${label}-----\n`;

export async function selfSignedCertificate(): Promise<Certificate> {
  const pair = await crypto.subtle.generateKey({ name: "ECDSA", namedCurve: "P-256" }, true, ["sign"]);
  const key = pem("PRIVATE KEY", new Uint8Array(await crypto.subtle.exportKey("pkcs8", pair.privateKey)));
  const name = sequence(set(sequence(COMMON_NAME, tagged(0x0c)(Buffer.from("claw-acp smoke test")))));
  const signed = sequence(
    VERSION_3,
    integer(1),
    ECDSA_WITH_SHA256,
    name,
    sequence(utcTime(Date.now() - DAY_MS), utcTime(Date.now() + DAY_MS)),
    name,
    new Uint8Array(await crypto.subtle.exportKey("spki", pair.publicKey)),
    tagged(0xa3)(sequence(sequence(SUBJECT_ALT_NAME, octetString(sequence(LOOPBACK))))),
  );
  const signature = sign("sha256", signed, createPrivateKey(key));
  const der = sequence(signed, ECDSA_WITH_SHA256, bitString(Uint8Array.of(0), signature));
  return { cert: pem("CERTIFICATE", der), key, fingerprint: sha256Hex(der) };
}
