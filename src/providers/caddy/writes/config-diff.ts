import diff from "microdiff";
import { isJsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Difference } from "../../../provider-api/write.ts";
import { formatPath, valueAt } from "../../../provider-kit/caddy/json.ts";
import { maskConfig } from "../../../provider-kit/caddy/secrets.ts";
import { MASK } from "../../../redact/mask.ts";
import { requestBetween } from "../api/admin-api.ts";

const MAX_SHOWN = 40;

/** Compares the real values and shows the masked ones, so that a changed secret is still a line of the diff. */
export function diffConfigs(context: Context, before: unknown, after: unknown): Difference[] {
  const edit = requestBetween(before, after);
  const [maskedBefore, maskedAfter] = [maskConfig(context, before), maskConfig(context, after)];
  const changes =
    isContainer(edit.before) &&
    isContainer(edit.after) &&
    Array.isArray(edit.before) === Array.isArray(edit.after)
      ? diff(edit.before, edit.after, { cyclesFix: false }).map(({ path }) => [...edit.path, ...path])
      : [edit.path];

  // Only its path marks a new value as secret. The redactor must learn it, because Caddy may quote a rejected value.
  for (const path of changes.filter((each) => [valueAt(maskedAfter, each)].flat().includes(MASK)))
    context.redactor.sent.fields(valueAt(after, path), () => true, path);

  const shown: Difference[] = changes.slice(0, MAX_SHOWN).map((path) => ({
    field: formatPath(path),
    before: edit.before === undefined ? undefined : valueAt(maskedBefore, path),
    after: edit.after === undefined ? undefined : valueAt(maskedAfter, path),
  }));
  const hidden = changes.length - shown.length;
  return hidden > 0
    ? [...shown, { field: formatPath(edit.path), after: `and ${hidden} more differences` }]
    : shown;
}

function isContainer(value: unknown): value is Record<string, unknown> | unknown[] {
  return isJsonObject(value) || Array.isArray(value);
}
