import { randomBytes } from "node:crypto";
import { Problem } from "../../core/problem.ts";
import { holdsMask, MASK } from "../../redact/mask.ts";
import type { Login } from "./login.ts";

const COOLIFY_PATTERN = /^[A-Za-z0-9!@#%^*()_+\-=[\]{}:,.?/~]+$/;

/** The caller's password if Coolify and the engine can take it, or a generated one. */
export function newPassword(chosen: string | undefined, { engine, password: present }: Login): string {
  // Hexadecimal needs no escaping in a URL, a compose file or a command line.
  if (chosen === undefined || chosen === "{{generate}}") return randomBytes(24).toString("hex");
  const rules = [
    (holdsMask(chosen) || chosen.includes("{{")) &&
      `It must be the password itself, without the mask ${MASK} or a reference in {{ }}.`,
    !COOLIFY_PATTERN.test(chosen) &&
      "Coolify only takes ASCII letters, digits and any of ! @ # % ^ * ( ) _ + - = [ ] { } : , . ? / ~",
    /^[^A-Za-z0-9]/.test(chosen) &&
      "It must start with a letter or a digit, or it may be read as an option or a comment.",
    engine === "redis" &&
      /[()]/.test(chosen) &&
      "Coolify puts it on Redis's command line without quotes, where ( and ) are not allowed.",
    chosen === present && "It is the present password.",
  ].filter(Boolean);
  if (rules.length === 0) return chosen;
  throw new Problem(
    "invalid_arguments",
    `"password" cannot be used. Choose another, or leave it out for a generated one. ${rules.join(" ")}`,
  );
}
