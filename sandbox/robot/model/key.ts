import { createHash } from "node:crypto";
import { zonelessTime } from "./dates.ts";
import type { World } from "./world.ts";

export interface Key {
  name: string;
  fingerprint: string;
  type: string;
  size: number;
  data: string;
  created_at: string;
}

export interface KeyInit {
  name: string;
  /** A made-up Ed25519 key by default. */
  data?: string;
}

const OPENSSH = /^(?:ssh|ecdsa)-\S+ ([A-Za-z0-9+/]+=*)(?:\s|$)/;
const SSH2 = /^---- BEGIN SSH2 PUBLIC KEY ----\r?\n(.+)\n---- END SSH2 PUBLIC KEY ----$/s;

export function addKey(world: World, { name, data = inventPublicKey(world) }: KeyInit): Key {
  const facts = inspectKey(data);
  if (!facts) throw new Error(`The data of "${name}" is not an SSH public key.`);
  const key = { name, ...facts, data, created_at: zonelessTime(world.jobs.now) };
  world.state.keys.push(key);
  return key;
}

export function inventPublicKey(world: World): string {
  const blob = Buffer.from(`\0\0\0\x0bssh-ed25519\0\0\0\x20${world.random.secret(32)}`);
  return `ssh-ed25519 ${blob.toString("base64")}`;
}

/** Undefined for anything but a public key, such as one whose `+` arrived as a space. */
export function inspectKey(data: string): Pick<Key, "fingerprint" | "type" | "size"> | undefined {
  const text = data.trim();
  const encoded = OPENSSH.exec(text)?.[1] ?? SSH2.exec(text)?.[1]?.replace(/^.*:.*$/gm, "") ?? "";
  const blob = Buffer.from(encoded, "base64");
  const [algorithm, second, third] = wireFields(blob);
  const fingerprint = createHash("md5")
    .update(blob)
    .digest("hex")
    .replace(/..(?!$)/g, "$&:");
  const name = String(algorithm);
  if (name === "ssh-ed25519" && second) return { fingerprint, type: "ED25519", size: 256 };
  if (!third) return undefined;
  // The modulus has a leading zero byte that keeps it positive.
  if (name === "ssh-rsa") return { fingerprint, type: "RSA", size: (third.length - 1) * 8 };
  if (name.startsWith("ecdsa-")) return { fingerprint, type: "ECDSA", size: Number(name.slice(-3)) };
  return undefined;
}

/** Empty when a length runs past the end. */
function wireFields(blob: Buffer): Buffer[] {
  const fields: Buffer[] = [];
  let offset = 0;
  while (offset + 4 <= blob.length) {
    const end = offset + 4 + blob.readUInt32BE(offset);
    fields.push(blob.subarray(offset + 4, end));
    offset = end;
  }
  return offset === blob.length ? fields : [];
}
