import { Problem } from "../../core/problem.ts";
import type { Replacer } from "../../provider-api/rewrite.ts";

/** A shorter password may be a common word, so its text alone does not show whose it is. */
const UNIQUE_LENGTH = 16;
const PASSWORD_NAME = /pass|pwd|pw\b|secret|auth/i;
const AFTER_PASSWORD_KEY = /(?:pass|pwd|secret|auth)\w*["']?\s*[=:]\s*["']?$/i;
const AFTER_URL_USER = /:\/\/([^\s:/@]*):$/;
const BEFORE_URL_HOST = /^@([^\s:/?"']*)(:\d+)?/;
const AFTER_QUERY_KEY = /:\/\/\S*[?&][\w.-]+=$/;
const REFERENCE_AS_URL_PASSWORD = /:\/\/[^\s:/@]*:(?:\$|\{\{)/;
const NEEDS_NO_ESCAPING = /^[\w.~-]+$/;

export interface PasswordSearch {
  user: string;
  password: string;
  /** The names and addresses of the database. */
  hosts: string[];
  /** The names and published ports of the other databases. A clone has the password of its original. */
  otherHosts: string[];
  /** Those of them that may have the same password. */
  similarHosts: string[];
}

/** Matches a password as it is, percent-encoded in whole or in part, or with `$` doubled for Compose. */
function patternOf(password: string): RegExp {
  const spellings = [...password].map((character) => {
    const plain = `\\u{${character.codePointAt(0)?.toString(16)}}${character === "$" ? "{1,2}" : ""}`;
    const encoded = Buffer.from(character).toString("hex").replace(/../g, "%$&");
    return `(?:${encoded.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)}|${plain})`;
  });
  // MySQL's client takes it right after -p.
  return new RegExp(`(?:(?<![A-Za-z0-9])|(?<=\\s-p))${spellings.join("")}(?![A-Za-z0-9])`, "gu");
}

function cannotEscape(name: string): Problem {
  return new Problem(
    "invalid_arguments",
    `${name} gets the password inside other text, where it cannot be escaped. So "password" may only have letters, digits and any of _ . ~ -`,
  );
}

/** Spells a password for its place between `before` and `after`. Only a URL has a known way to escape it. */
function spell(password: string, name: string, before: string, after: string): string {
  if (before + after === "" || NEEDS_NO_ESCAPING.test(password)) return password;
  const isInUrl =
    (AFTER_URL_USER.test(before) && BEFORE_URL_HOST.test(after)) || AFTER_QUERY_KEY.test(before);
  if (!isInUrl) throw cannotEscape(name);
  return password.replace(/[^\w.~-]/g, (sign) => `%${Buffer.from(sign).toString("hex").toUpperCase()}`);
}

/** Replaces a password where it stands for this user of this database. Throws if `replacement` does not fit there. */
export function passwordReplacer(search: PasswordSearch, replacement: string): Replacer {
  const { user, password, hosts, otherHosts, similarHosts } = search;
  const pattern = patternOf(password);
  const isUnique = password.length >= UNIQUE_LENGTH;

  return (values) => {
    const mentions = (some: string[], texts = values) =>
      texts.some((text) => some.some((host) => text.includes(host)));
    const usesDatabase = mentions(hosts) || (isUnique && !mentions(similarHosts));

    function isOurs(name: string, before: string, after: string): boolean {
      const urlUser = AFTER_URL_USER.exec(before)?.[1];
      const [, urlHost, urlPort = ""] = BEFORE_URL_HOST.exec(after) ?? [];
      if (urlUser !== undefined && urlHost !== undefined) {
        const isOtherUser = /^[\w.-]+$/.test(urlUser) && urlUser !== user;
        if (isOtherUser || otherHosts.includes(urlHost) || otherHosts.includes(urlHost + urlPort))
          return false;
        // The host may be a pooler, a domain or a reference to another variable.
        return hosts.includes(urlHost) || (usesDatabase && (isUnique || /^[${]/.test(urlHost)));
      }
      const rest = [before + after];
      if (!usesDatabase || (mentions(otherHosts, rest) && !mentions(hosts, rest))) return false;
      // Go's driver for MySQL writes user:password@tcp(host).
      if (before === `${user}:` && after.startsWith("@")) return isUnique || mentions(hosts, rest);
      return isUnique || (before + after === "" ? PASSWORD_NAME.test(name) : AFTER_PASSWORD_KEY.test(before));
    }

    // A URL that refers to another variable gets that one's text as it is.
    const breaksReferences =
      usesDatabase && !NEEDS_NO_ESCAPING.test(replacement) && values.some((text) => text.match(pattern));

    return (name, text) => {
      if (breaksReferences && REFERENCE_AS_URL_PASSWORD.test(text)) throw cannotEscape(name);
      return text.replace(pattern, (found: string, at: number) => {
        const [before, after] = [text.slice(0, at), text.slice(at + found.length)];
        return isOurs(name, before, after) ? spell(replacement, name, before, after) : found;
      });
    };
  };
}
