import type * as z from "zod";
import { parametersOf } from "../../provider-api/schema.ts";
import { termsOf } from "../words.ts";

const MAX_LENGTH = 170;

/** A signature that fits a table row: required arguments, then options that match the query, then other options. */
export function shortSignature(args: z.ZodType, query: string): string {
  const asked = new Set(termsOf(query));
  const parameters = parametersOf(args);
  const relevance = (name: string) => termsOf(name).filter((term) => asked.has(term)).length;
  const options = parameters
    .filter(({ required }) => !required)
    .sort((a, b) => relevance(b.name) - relevance(a.name));

  const shown = parameters.filter(({ required }) => required).map(({ text }) => text);
  for (const { text } of options) {
    if ([...shown, text].join(", ").length > MAX_LENGTH) break;
    shown.push(text);
  }
  const hidden = parameters.length - shown.length;
  return [...shown, ...(hidden > 0 ? [`+${hidden} optional`] : [])].join(", ");
}
