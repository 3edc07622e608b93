import { MASK } from "../../redact/mask.ts";
import { maskPatterns } from "../../redact/patterns.ts";

/** The secrets in a command line, including values that only their preceding flag marks as secret. */
export function secretsInArguments(args: readonly string[]): string[] {
  // A placeholder stands for a secret, and is not one.
  const words = args.map((word) => word.replace(/\$\{\w+\}/g, MASK));
  return words.flatMap((word, index) => {
    const flag = /^--[\w-]+$/.exec(words[index - 1] ?? "")?.[0];
    const text = flag ? `${flag} ${word}` : word;
    return maskedIn(text).filter((part) => !part.includes(MASK));
  });
}

function maskedIn(text: string): string[] {
  const kept = maskPatterns(text).split(MASK);
  const literals = kept.map((part) => part.replace(/[^\w\s]/g, "\\$&"));
  return new RegExp(`^${literals.join("(.+?)")}$`, "s").exec(text)?.slice(1) ?? [];
}
