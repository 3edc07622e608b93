import { generateKeyPairSync, randomBytes } from "node:crypto";

const TYPE = "ssh-ed25519";
const BLOCK = 8;

/** A new key in OpenSSH's forms, which Node cannot export. Its layout is in OpenSSH's PROTOCOL.key. */
export function generateSshKey(): { privateKey: string; publicKey: string } {
  const { d = "", x = "" } = generateKeyPairSync("ed25519").privateKey.export({ format: "jwk" });
  const [seed, point] = [Buffer.from(d, "base64url"), Buffer.from(x, "base64url")];
  const publicPart = strings(TYPE, point);
  const check = randomBytes(4);
  const secretPart = Buffer.concat([check, check, publicPart, strings(Buffer.concat([seed, point]), "")]);
  const padding = Array.from(
    { length: (BLOCK - (secretPart.length % BLOCK)) % BLOCK },
    (_, index) => index + 1,
  );
  const file = Buffer.concat([
    Buffer.from("openssh-key-v1\0"),
    strings("none", "none", ""),
    number(1),
    strings(publicPart, Buffer.concat([secretPart, Buffer.from(padding)])),
  ]);
  const armour = (edge: string) => `-----${edge} OPENSSH PRIVATE KEY-----\n`;
  const lines = file.toString("base64").replace(/.{1,70}/g, "$&\n");
  return {
    privateKey: armour("BEGIN") + lines + armour("END"),
    publicKey: `${TYPE} ${publicPart.toString("base64")}`,
  };
}

function number(value: number): Buffer {
  const bytes = Buffer.alloc(4);
  bytes.writeUInt32BE(value);
  return bytes;
}

function strings(...values: (string | Buffer)[]): Buffer {
  return Buffer.concat(values.flatMap((value) => [number(value.length), Buffer.from(value)]));
}
