import { createHash } from "node:crypto";

const hashOf = (password: string) => createHash("sha256").update(password).digest("hex");

/** The passwords of the user `default`. They are only in memory, so each start has just that of `requirepass`. */
export class DefaultUser {
  #hashes: Set<string>;
  readonly #needsNone: boolean;

  constructor(required: string | undefined) {
    this.#hashes = new Set(required ? [hashOf(required)] : []);
    this.#needsNone = !required;
  }

  accepts(password: string | undefined): boolean {
    return this.#needsNone || this.#hashes.has(hashOf(password ?? ""));
  }

  /** The reply to `ACL` with these arguments. A rule that fails leaves the user as it was. */
  runAcl([subcommand = "", user, ...rules]: string[]): string {
    if (/^whoami$/i.test(subcommand)) return "default";
    if (!/^setuser$/i.test(subcommand) || user !== "default") return `ERR unknown subcommand '${subcommand}'`;
    const hashes = new Set(this.#hashes);
    for (const rule of rules) {
      const hash = /^[<>]/.test(rule) ? hashOf(rule.slice(1)) : rule.slice(1);
      if (/^[>#]/.test(rule)) hashes.add(hash);
      else if (!/^[<!]/.test(rule) || !hashes.delete(hash))
        return `ERR Error in ACL SETUSER modifier '${rule}'`;
    }
    this.#hashes = hashes;
    return "OK";
  }
}
