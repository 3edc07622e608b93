import type { NextCall } from "../core/result.ts";
import { tools } from "../tools/registry.ts";
import { isPair, PAIRS_ARGUMENT } from "./pairs.ts";
import { shellQuote } from "./terminal.ts";

export function flagFor(argument: string): string {
  return `--${argument.replaceAll("_", "-")}`;
}

/** A tool call as a command that can be pasted into a shell. */
export function commandLineFor(program: string, { tool, args }: NextCall): string {
  const usual = tools.find(({ name }) => name === tool)?.positional ?? [];
  // As a positional argument, a name that contains "=" would be read as a NAME=value pair.
  const hasPair = tool in PAIRS_ARGUMENT && usual.flatMap((name) => args[name]).some(isPair);
  const positional = hasPair ? [] : usual;
  const byPosition = positional.flatMap((name) => args[name] ?? []).map(String);
  const flags = Object.entries(args).flatMap(([name, value]) => {
    if (positional.includes(name) || value === undefined || value === false) return [];
    if (value === true) return [flagFor(name)];
    const values = Array.isArray(value) ? value : [value];
    return values.flatMap((each) => [
      flagFor(name),
      typeof each === "object" ? JSON.stringify(each) : String(each),
    ]);
  });
  // A name that starts with a dash must not become an option.
  const words = byPosition.some((word) => word.startsWith("-"))
    ? [...flags, "--", ...byPosition]
    : [...byPosition, ...flags];
  return [program, tool, ...words.map(shellQuote)].join(" ");
}
