import { inAddresses } from "./forms/addresses.ts";
import { inAssignments } from "./forms/assignments.ts";
import { ignoringColours } from "./forms/colours.ts";
import { inCommands } from "./forms/commands.ts";
import { inHeaders } from "./forms/headers.ts";
import { inPrivateKeys } from "./forms/private-keys.ts";
import { allOf } from "./forms/search.ts";
import { inTokens } from "./forms/tokens.ts";
import { inVendorTokens } from "./forms/vendor-tokens.ts";
import { maskSpans } from "./mask.ts";

/** Finds what looks like a credential, whether or not its value is known. */
export const findSecrets = ignoringColours(
  allOf(inAssignments, inAddresses, inHeaders, inCommands, inPrivateKeys, inTokens, inVendorTokens),
);

/** Most strings of a result are one short word or a time. */
const TOO_PLAIN = /^(?:[\w./-]{0,19}|[\d:.TZ+ -]{0,40})$/;

/** Masks what looks like a credential, whether or not its value is known. */
export function maskPatterns(text: string): string {
  if (TOO_PLAIN.test(text)) return text;
  const spans = findSecrets(text);
  return spans.length === 0 ? text : maskSpans(text, spans);
}
