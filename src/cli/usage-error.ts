import { schemaOf } from "../provider-api/schema.ts";
import { control } from "../tools/control.ts";

/** Up to where the option's name ends: what follows may be a secret. */
const OPTION_WITH_VALUE = /^(error: unknown option '(?:--[^=]*=|-[^-])).+'/s;
const UNKNOWN_COMMAND = /^error: unknown command '(\w+)'/;

/** The parser's complaint, without the value of a mistyped option, and with the command that an action belongs to. */
export function rewordUsageError(text: string): string {
  const [complaint, word] = UNKNOWN_COMMAND.exec(text) ?? [];
  const actions = schemaOf(control.args).properties?.action?.enum ?? [];
  if (actions.includes(word)) return `${complaint}\n(Did you mean control ${word}?)\n`;
  return text.replace(OPTION_WITH_VALUE, "$1…'");
}
