import { parse } from "yaml";
import * as z from "zod";
import { messageOf, Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";

const composeFile = z.looseObject({
  services: z.record(z.string(), z.record(z.string(), z.unknown()).catch({})),
});

/** The `yaml` package's default limit on aliases, for a caller's file, and a higher one for a file that Coolify stores. */
const MAX_ALIASES = 100;
const MAX_STORED_ALIASES = 10_000;

/** Refuses invalid YAML, which Coolify would answer with a 500. */
export function parseCompose(text: unknown, maxAliasCount = MAX_ALIASES): unknown {
  try {
    return parse(String(text), { merge: true, maxAliasCount, prettyErrors: false, logLevel: "error" });
  } catch (error) {
    throw new Problem("invalid_arguments", `docker_compose_raw is not valid YAML: ${messageOf(error)}.`);
  }
}

/** Parses a compose file that Coolify stores. Returns undefined if it is hidden or invalid. */
export function tryParseCompose(text: unknown): z.infer<typeof composeFile> | undefined {
  try {
    const document = parseCompose(text, MAX_STORED_ALIASES);
    // Throws on a circular alias, which Compose rejects too.
    JSON.stringify(document);
    return composeFile.safeParse(document).data;
  } catch {
    return undefined;
  }
}

/** A compose file's services by name, or undefined if Coolify hides the file or has not loaded it. */
export function servicesIn(text: unknown): Record<string, JsonObject> | undefined {
  return text ? composeFile.safeParse(parseCompose(text)).data?.services : undefined;
}

/** The volumes of a service that are written in the long form. */
export function longVolumesOf({ volumes }: JsonObject): JsonObject[] {
  return [volumes].flat().filter(isJsonObject);
}
