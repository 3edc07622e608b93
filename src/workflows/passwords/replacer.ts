import type { Replacer } from "../../provider-api/rewrite.ts";

/** A shorter password may be a common word, so its text alone does not show whose it is. */
const UNIQUE_LENGTH = 16;
const PASSWORD_NAME = /pass|pwd|pw\b|secret|auth/i;
const AFTER_PASSWORD_KEY = /(?:pass|pwd|secret|auth)\w*["']?\s*[=:]\s*["']?$/i;
const AFTER_URL_USER = /:\/\/([^\s:/@]*):$/;
const BEFORE_URL_HOST = /^@([^\s:/?"']*)/;

export interface PasswordSearch {
  user: string;
  password: string;
  /** The names and addresses of the database. */
  hosts: string[];
  /** The names of the other databases. A clone has the password of its original. */
  otherHosts: string[];
  /** Those of them that have the same engine. */
  similarHosts: string[];
}

/** Matches a password as it is, percent-encoded in whole or in part, or with `$` doubled for Compose. */
function patternOf(password: string): RegExp {
  const spellings = [...password].map((character) => {
    const plain = `\\u{${character.codePointAt(0)?.toString(16)}}${character === "$" ? "{1,2}" : ""}`;
    const encoded = Buffer.from(character).toString("hex").replace(/../g, "%$&");
    return `(?:${encoded.replace(/[a-f]/g, (digit) => `[${digit}${digit.toUpperCase()}]`)}|${plain})`;
  });
  return new RegExp(`(?<![A-Za-z0-9])${spellings.join("")}(?![A-Za-z0-9])`, "gu");
}

/** Replaces a password where it stands for this user of this database. `replacement` must need no escaping. */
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
      const urlHost = BEFORE_URL_HOST.exec(after)?.[1];
      if (urlUser !== undefined && urlHost !== undefined) {
        const isOtherUser = /^[\w.-]+$/.test(urlUser) && urlUser !== user;
        if (isOtherUser || otherHosts.includes(urlHost)) return false;
        // The host may be a pooler, a domain or a reference to another variable.
        return hosts.includes(urlHost) || (usesDatabase && (isUnique || /^[${]/.test(urlHost)));
      }
      const rest = [before + after];
      if (!usesDatabase || (mentions(otherHosts, rest) && !mentions(hosts, rest))) return false;
      return isUnique || (before + after === "" ? PASSWORD_NAME.test(name) : AFTER_PASSWORD_KEY.test(before));
    }

    return (name, text) =>
      text.replace(pattern, (found: string, at: number) =>
        isOurs(name, text.slice(0, at), text.slice(at + found.length)) ? replacement : found,
      );
  };
}
