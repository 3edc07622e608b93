import { basename } from "node:path";

/** All of a command that may be shown: its arguments can hold secrets. */
export function programName([program = ""]: string[]): string {
  return basename(program).replace(/\s.*/s, "");
}
