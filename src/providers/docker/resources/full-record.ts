import { mapValues } from "../../../core/collections.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { parseVariables } from "../api/schema.ts";
import { COMMAND_FIELD } from "../api/secrets.ts";

/**
 * The engine's record of a container or an image, in a form that can be masked. `Env` becomes a map, so that the names
 * stay readable. A command becomes one line, as in `docker ps`, so that the word after `--password` is recognised.
 */
export function toFullRecord(record: JsonObject): JsonObject {
  // An image's `ContainerConfig` is the last step of its build, whose command holds the build arguments.
  const { ContainerConfig: _, ...rest } = record;
  return mapValues(rest, (value, field) => {
    if (isJsonObject(value)) return toFullRecord(value);
    if (!Array.isArray(value)) return value;
    if (field === "Env") return parseVariables(value.map(String));
    return COMMAND_FIELD.test(field)
      ? value.map((word) => (/\s|^$/.test(word) ? `'${word}'` : word)).join(" ")
      : value;
  });
}
