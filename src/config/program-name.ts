import { basename } from "node:path";

/** The only part of a command that is safe to show, since its arguments can hold secrets. */
export function programName([program = ""]: string[]): string {
  return basename(program).replace(/\s.*/s, "");
}
