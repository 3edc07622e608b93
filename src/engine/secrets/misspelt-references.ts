const IN_DOUBLE_BRACES = /\{\{([^{}]{1,700})\}\}/g;
const WHOLE_IN_BRACES = /^\{{1,3}([^{}]{1,700})\}{1,3}$/;

/** `generate` in another case or with options, but not a template's `generated_at`. */
const LIKE_GENERATE = /^generate(?:[ _-]?(?:secret|password|token|key|hex))?(?:[ ,._-]?\d+| ?[:=(|].*)?$/i;
/** `name#field`, but not a template's `{{#if}}`, which has nothing before the #. */
const NAME_AND_FIELD = /^[\w./:-]+ ?# ?[\w.-]*$/;
const LIKE_REF = /^[\w-]+\/[a-z_]+\/[\w.:/-]+$/;

/** If the text contains a misspelt secret reference, says how to write it. */
export function correctionOf(text: string, connections: string[]): string | undefined {
  const inners = [...text.matchAll(IN_DOUBLE_BRACES), WHOLE_IN_BRACES.exec(text.trim())].flatMap(
    (match) => match?.[1]?.trim() ?? [],
  );
  if (inners.some((inner) => LIKE_GENERATE.test(inner))) {
    return "Write exactly {{generate}}, which takes no options and gives 48 hexadecimal digits.";
  }
  const isLikeCopy = (inner: string) =>
    NAME_AND_FIELD.test(inner) ||
    LIKE_REF.test(inner) ||
    connections.some((name) => inner.startsWith(`${name}/`));
  if (!inners.some(isLikeCopy)) return undefined;
  return (
    "Write {{<connection>/<kind>/<id>#<field>}}: the whole ref as find gives it, then #, " +
    "then a field's name or env.NAME."
  );
}
