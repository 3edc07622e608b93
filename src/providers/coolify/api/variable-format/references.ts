import { literal, type Template } from "./compose-syntax.ts";

/**
 * `split` returns the references at the odd indexes. Vault references need Coolify 4.4, which fills them in at
 * deployment.
 */
const REFERENCE = /(\{\{\s*(?:team|project|environment|server|vault)\.[^{}]*\}\})/;

/** The values of shared references, keyed by the reference without spaces. */
export type SharedValues = ReadonlyMap<string, string>;

function spellingOf(reference: string): string {
  return reference.replace(/\s/g, "");
}

export function sharedReferencesIn(text: string): string[] {
  return text.split(REFERENCE).flatMap((piece, index) => (index % 2 ? spellingOf(piece) : []));
}

export function isVaultReference(reference: string): boolean {
  return reference.startsWith("{{vault.");
}

/** Replaces each reference with its value, if that is known. */
export function fillIn(text: string, values: SharedValues): string {
  return text
    .split(REFERENCE)
    .map((piece, index) => (index % 2 ? (values.get(spellingOf(piece)) ?? piece) : piece))
    .join("");
}

export function fillInTemplate(template: Template, values: SharedValues): Template {
  return fillIn(template, new Map([...values].map(([reference, value]) => [reference, literal(value)])));
}

/** Recovers the value of each reference by comparing the stored text with the resolved one. */
export function valuesFilledIn(stored: string, resolved: string): SharedValues {
  const pieces = stored.split(REFERENCE);
  const values = new Map<string, string>();
  let start = pieces[0]?.length ?? 0;
  for (let index = 1; index < pieces.length; index += 2) {
    const [reference = "", following = ""] = pieces.slice(index);
    const isLast = index === pieces.length - 2;
    const end = isLast ? resolved.length - following.length : resolved.indexOf(following, start);
    values.set(spellingOf(reference), resolved.slice(start, end));
    start = end + following.length;
  }
  return values;
}
