import { createHash } from "node:crypto";
import { compareSync, encodeBase64, hashSync, truncates } from "bcryptjs";
import { Problem } from "../../../core/problem.ts";
import { digest } from "../../../provider-kit/caddy/json.ts";

/** Hashing blocks the process, for twice as long with each step of cost. */
const COST = 10;
/** The cost of `caddy hash-password`. A costlier hash is replaced without a comparison. */
const MAX_COMPARED_COST = 14;
const SALT_BYTES = 16;

export function requireUsablePassword(password: string): void {
  if (truncates(password)) {
    throw new Problem(
      "invalid_arguments",
      '"password" is longer than 72 bytes, and bcrypt would ignore the rest. Give a shorter one, or {{generate}}.',
    );
  }
  if (/\p{Cc}/u.test(password) || !password.isWellFormed()) {
    throw new Problem(
      "invalid_arguments",
      '"password" has a control character, such as a line break, which a browser cannot send. Remove it.',
    );
  }
}

/**
 * The salt comes from `context` and not from chance, so that a plan and its run give the same config. Never put the
 * password into `context`: the salt is public, and would be a fast way to test guesses.
 */
export function hashPassword(password: string, context: string[]): string {
  const salt = createHash("sha256").update(JSON.stringify(context)).digest();
  return hashSync(password, `$2a$${COST}$${encodeBase64(salt, SALT_BYTES)}`);
}

/** A comparison at cost 14 blocks for over a second, and every search for lost changes repeats it. */
const comparisons = new Map<string, boolean>();

/** Caddy also accepts a hash in base64, which its older versions printed. */
export function isHashOf(password: string, stored: string): boolean {
  const hash = stored.startsWith("$") ? stored : Buffer.from(stored, "base64").toString();
  const cost = Number(/^\$2[aby]\$(\d\d)\$[./A-Za-z0-9]{53}$/.exec(hash)?.[1]);
  const key = digest([password, hash]);
  const matches =
    comparisons.get(key) ?? (cost >= 4 && cost <= MAX_COMPARED_COST && compareSync(password, hash));
  comparisons.set(key, matches);
  return matches;
}
