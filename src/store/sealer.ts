import { createCipheriv, createDecipheriv, createHmac, hkdfSync, randomBytes } from "node:crypto";
import { link, readFile, rm, writeFile } from "node:fs/promises";
import { codeOf, Problem } from "../core/problem.ts";

const CIPHER = "aes-256-gcm";

/** Encrypts the journal's secrets, and computes keyed digests of values that only need comparing. */
export class Sealer {
  private readonly sealingKey: Buffer;
  private readonly signingKey: Buffer;

  constructor(secret: string) {
    const derive = (purpose: string) => Buffer.from(hkdfSync("sha256", secret, "stackhand", purpose, 32));
    this.sealingKey = derive("seal");
    this.signingKey = derive("sign");
  }

  seal(value: unknown): string {
    const nonce = randomBytes(12);
    const cipher = createCipheriv(CIPHER, this.sealingKey, nonce);
    const body = Buffer.concat([cipher.update(JSON.stringify(value)), cipher.final()]);
    return Buffer.concat([nonce, cipher.getAuthTag(), body]).toString("base64");
  }

  open(sealed: string): unknown {
    const bytes = Buffer.from(sealed, "base64");
    try {
      const decipher = createDecipheriv(CIPHER, this.sealingKey, bytes.subarray(0, 12));
      decipher.setAuthTag(bytes.subarray(12, 28));
      return JSON.parse(Buffer.concat([decipher.update(bytes.subarray(28)), decipher.final()]).toString());
    } catch {
      throw new Problem(
        "store_unavailable",
        "This change was sealed with another secret. Restore the STACKHAND_SECRET, or the data folder's " +
          "secret.key, that was in use when it was made.",
      );
    }
  }

  opens(sealed: string): boolean {
    try {
      this.open(sealed);
      return true;
    } catch {
      return false;
    }
  }

  /** Keyed, because a plain hash of arguments would let a weak password in them be guessed. */
  digest(value: unknown): string {
    return createHmac("sha256", this.signingKey).update(canonicalJson(value)).digest("base64url");
  }
}

function canonicalJson(value: unknown): string {
  return JSON.stringify(value, (_, item: unknown) =>
    typeof item === "object" && item !== null && !Array.isArray(item)
      ? Object.fromEntries(Object.entries(item).sort(([a], [b]) => (a < b ? -1 : 1)))
      : item,
  );
}

/** Returns undefined if there is no key file. */
export async function readSecret(path: string): Promise<string | undefined> {
  try {
    const secret = (await readFile(path, "utf8")).trim();
    if (secret !== "") return secret;
  } catch (error) {
    if (codeOf(error) === "ENOENT") return undefined;
    throw error;
  }
  throw new Problem(
    "store_unavailable",
    `${path} is empty, and no write is sent without it. Restore it from a backup, or delete it.`,
  );
}

/** Reads the key file, creating it first if need be. Of several processes that create it, one wins. */
export async function readOrCreateSecret(path: string): Promise<string> {
  const secret = await readSecret(path);
  if (secret) return secret;
  // Linked into place, because a rename would replace the winner's key and a plain write can be read half-written.
  const draft = `${path}.${randomBytes(6).toString("hex")}`;
  try {
    await writeFile(draft, `${randomBytes(32).toString("base64url")}\n`, { mode: 0o600, flush: true });
    await link(draft, path);
  } catch (error) {
    if (codeOf(error) !== "EEXIST") throw error;
  } finally {
    await rm(draft, { force: true });
  }
  return readOrCreateSecret(path);
}
