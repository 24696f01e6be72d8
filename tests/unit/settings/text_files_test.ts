import assert from "node:assert/strict";
import { X509Certificate } from "node:crypto";
import { rootCertificates } from "node:tls";
import { readCaFile } from "../../../src/settings/text_files.ts";
import { Workbench } from "../../../harness/mod.ts";

Deno.test("readCaFile() reads PEM, and names DER with the command that converts it", async () => {
  await using bench = new Workbench();
  const [pem] = rootCertificates;
  const path = bench.file("ca.crt", pem);
  assert.equal(readCaFile(path, "the ca file"), pem);
  Deno.writeFileSync(path, new X509Certificate(pem).raw);
  assert.throws(() => readCaFile(path, "the ca file"), {
    kind: "usage",
    message: /DER form.*openssl x509 -inform der/,
  });
  assert.throws(() => readCaFile(`${path}.absent`, "the ca file"), /no such file/);
});
