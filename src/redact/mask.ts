export const MASK = "***";

/** Whether text holds the mask, whole or inside a value such as a URL. A longer row of stars is not the mask. */
export function holdsMask(text: string): boolean {
  return /(?<!\*)\*{3}(?!\*)/.test(text);
}

/** A value that was asked for with `reveal`, and is the one thing that passes the redactor. */
export class Revealed {
  constructor(private readonly value: unknown) {}

  toJSON(): unknown {
    return this.value;
  }
}
