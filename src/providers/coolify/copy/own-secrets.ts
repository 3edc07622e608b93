import { randomBytes } from "node:crypto";

const PURPOSE =
  "(?:APP|ADMIN|DJANGO|FLASK|RAILS|NEXTAUTH|BETTER|AUTH|PAYLOAD|SESSION|COOKIE|CSRF|JWT|ACCESS|REFRESH|TOKEN|API_TOKEN|" +
  "TRANSFER|INTERNAL|CRON|SIGNING|ENCRYPTION|HASH|PASSWORD)";

/** A name with any other word, such as STRIPE or CLIENT, may be that of a secret that somebody else issued. */
const OWN_SECRET = new RegExp(
  `^(?:${PURPOSE}_)*(?:SECRET(?:_KEY)?(?:_BASE)?|SALT|PEPPER|(?:SESSION|COOKIE|JWT|SIGNING|ENCRYPTION)_KEYS?)$|` +
    "^(?:APP_KEYS?|ADMIN_PASSWORD|INTERNAL_(?:API_)?(?:KEY|TOKEN))$",
  "i",
);

/** Whether an application only needs this variable to be random. A key in PEM or JSON needs more. */
export function isOwnSecret(name: string, value = ""): boolean {
  return OWN_SECRET.test(name) && !/^[{[]|^-----|:\/\//.test(value);
}

/** A new secret in the form of the old one, since a framework may insist on a length or an encoding. */
export function generateLike(secret: string): string {
  if (secret.includes(",")) return secret.split(",").map(generateLike).join(",");
  const [, prefix = "", encoded] = /^(base64:)?([\w+/-]{20,}={0,2})$/.exec(secret) ?? [];
  if (encoded && (prefix || encoded.endsWith("="))) {
    // Without + and / it is valid in both alphabets of base64.
    return (
      prefix + randomBytes(Buffer.byteLength(encoded, "base64")).toString("base64").replace(/[+/]/g, "x")
    );
  }
  const length = Math.max(secret.length, 32);
  return randomBytes(length).toString("hex").slice(0, length);
}

/** For a secret whose old value is hidden. Laravel's key has a fixed form. */
export function generateFor(name: string): string {
  return name === "APP_KEY"
    ? `base64:${randomBytes(32).toString("base64")}`
    : randomBytes(16).toString("hex");
}
