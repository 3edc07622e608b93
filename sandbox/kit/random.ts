import { createHash } from "node:crypto";

const LOWER = "abcdefghijklmnopqrstuvwxyz0123456789";
const MIXED = `ABCDEFGHIJKLMNOPQRSTUVWXYZ${LOWER}`;

/** Ids and secrets that are the same on every run, without any being written in the source. */
export class SeededRandom {
  readonly #seed: string;
  #draws = 0;

  constructor(seed: string) {
    this.#seed = seed;
  }

  hex(length: number): string {
    return this.#draw(LOWER.slice(0, 6) + LOWER.slice(26), length);
  }

  /** Lowercase letters and digits, starting with a letter. */
  id(length = 24): string {
    return this.#draw(LOWER.slice(0, 26), 1) + this.#draw(LOWER, length - 1);
  }

  secret(length = 40): string {
    return this.#draw(MIXED, length);
  }

  #draw(alphabet: string, length: number): string {
    this.#draws += 1;
    const bytes = createHash("shake256", { outputLength: length })
      .update(`${this.#seed}:${this.#draws}`)
      .digest();
    return Buffer.from(bytes.map((byte) => alphabet.charCodeAt(byte % alphabet.length))).toString();
  }
}
