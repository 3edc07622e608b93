import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { MASK } from "../../../redact/mask.ts";
import { isPlainVariable, secretsIn } from "../../../redact/variables.ts";
import { fieldsOf, isBlank, isSetting } from "./form.ts";
import { type AppInfo, type AppRecord, KIND } from "./records.ts";

const USUAL_RANDOM_LENGTH = 32;
/** A shorter run of hex digits is too often something else. */
const MIN_RECOGNISED_LENGTH = 16;

/**
 * Whether a form key is masked whatever its value. An undeclared key is masked unless its name is known to be harmless.
 */
export function isSecretKey({ connection }: Context, info: AppInfo, name: string): boolean {
  if (isSetting(name)) return false;
  return fieldsOf(info).get(name)?.secret ?? !isPlainVariable(name, connection.plainEnv);
}

/** Listings often give a token the type `text`, so the name and the value count too. */
export function isSecretValue(context: Context, info: AppInfo, name: string, value: unknown): boolean {
  if (isBlank(value) || isSetting(name) || typeof value === "boolean") return false;
  return isSecretKey(context, info, name) || secretsIn(name, String(value)).length > 0;
}

export function maskedForm(context: Context, info: AppInfo, form: JsonObject): JsonObject {
  return Object.fromEntries(
    Object.entries(form).map(([name, value]) => [
      name,
      isSecretValue(context, info, name, value) ? MASK : value,
    ]),
  );
}

/** The refs and domains by which results name these apps. */
export function publicNames(context: Context, records: AppRecord[]): string {
  return records
    .flatMap(({ app, info }) => [
      context.ref(KIND, info.urn),
      app?.domain,
      app?.customDomain,
      app?.publicDomain,
    ])
    .join(" ");
}

/**
 * Teaches a form's secrets to the redactor, except any that is part of `names`: masking that everywhere would hide the
 * app's name.
 */
export function learnFormSecrets(
  context: Context,
  record: AppRecord,
  form = record.app?.config ?? {},
  names = publicNames(context, [record]),
): void {
  const fields = fieldsOf(record.info);
  for (const [name, value] of Object.entries(form)) {
    if (isBlank(value) || isSetting(name) || names.includes(String(value))) continue;
    if (fields.get(name)?.secret) context.redactor.learn(String(value));
    else context.redactor.learnVariable(name, String(value));
  }
}

/**
 * The Hub never returns the values that it generates for `random` fields, so they are recognised by length and
 * alphabet.
 */
export function learnGenerated({ redactor }: Context, { form_fields }: AppInfo, text: string): void {
  for (const { type, min, encoding } of form_fields) {
    const size = typeof min === "number" && min > 0 ? min : USUAL_RANDOM_LENGTH;
    if (type !== "random" || size < MIN_RECOGNISED_LENGTH) continue;
    const [runs, length] =
      encoding === "base64" ? [/[A-Za-z\d+/]+/g, Math.ceil((size * 4) / 3)] : [/[\da-f]+/g, size];
    for (const [run] of text.matchAll(runs)) if (run.length === length) redactor.learn(run);
  }
}
