import { parse } from "yaml";
import * as z from "zod";
import { messageOf, Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";

const composeFile = z.object({ services: z.record(z.string(), z.record(z.string(), z.unknown()).catch({})) });

/** Refuses invalid YAML, which Coolify would answer with a 500. */
export function parseCompose(text: unknown): unknown {
  try {
    return parse(String(text), { merge: true, prettyErrors: false, logLevel: "error" });
  } catch (error) {
    throw new Problem("invalid_arguments", `docker_compose_raw is not valid YAML: ${messageOf(error)}.`);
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
