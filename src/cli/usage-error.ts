import { schemaOf } from "../provider-api/schema.ts";
import { control } from "../tools/control.ts";

/** Captures the message up to the end of the option's name. What follows may be a secret. */
const OPTION_WITH_VALUE = /^(error: unknown option '(?:--[^=]*=|-[^-])).+'/s;
const UNKNOWN_COMMAND = /^error: unknown command '(\w+)'/;

/** Rewrites commander's error: hides the value of a mistyped option, and suggests `control restart` for `restart`. */
export function rewordUsageError(text: string): string {
  const [error, word] = UNKNOWN_COMMAND.exec(text) ?? [];
  const actions = schemaOf(control.args).properties?.action?.enum ?? [];
  if (actions.includes(word)) return `${error}\n(Did you mean control ${word}?)\n`;
  return text.replace(OPTION_WITH_VALUE, "$1…'");
}
