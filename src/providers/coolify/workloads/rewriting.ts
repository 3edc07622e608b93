import { Problem } from "../../../core/problem.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import { parseCompose, servicesIn } from "../api/compose-yaml.ts";
import type { Workload } from "../api/workloads.ts";
import { type ArgsOf, dropEmpty } from "../builders/definition.ts";

const fieldsOf = (value: unknown): JsonObject => (isJsonObject(value) ? value : {});

function droppedShares(name: string, { volumes }: JsonObject, declared: JsonObject): string[] {
  const sources = [volumes ?? []]
    .flat()
    .map((volume) => (isJsonObject(volume) ? String(volume.source) : (String(volume).split(":")[0] ?? "")));
  const isShare = (source: string) =>
    ["nfs", "cifs"].includes(String(fieldsOf(fieldsOf(declared[source]).driver_opts).type));
  return sources.flatMap((source, index) => {
    if (!isShare(source)) return [];
    const effect = sources.slice(index).every(isShare)
      ? "what is written there is lost with the container"
      : "it cannot start";
    return `Coolify drops the network volume "${source}" from "${name}", so ${effect}. Mount the share on the server, and bind its path.`;
  });
}

function mixedSyntax(name: string, { environment, build }: JsonObject): string | false {
  const sections = [environment, fieldsOf(build).args];
  const hasMap = sections.some((section) => Object.keys(fieldsOf(section)).length > 0);
  const hasBareName = sections.some(
    (section) => Array.isArray(section) && section.some((line) => !String(line).includes("=")),
  );
  return (
    hasMap &&
    hasBareName &&
    `Coolify garbles a name without a value when "${name}" mixes a list and a map in environment and build.args, so it cannot start. Write both the same way.`
  );
}

/** Describes what Coolify would break by rewriting this valid compose file. Its API would not show the cause later. */
function rewritingErrors(compose: unknown): string[] {
  const entries = Object.entries(servicesIn(compose) ?? {});
  const declared = entries.length > 0 ? fieldsOf(fieldsOf(parseCompose(compose)).volumes) : {};
  return dropEmpty(
    entries.flatMap(([name, entry]) => [...droppedShares(name, entry, declared), mixedSyntax(name, entry)]),
  );
}

export function requireIntactRewriting({
  docker_compose_raw: compose,
  as_given,
}: Pick<ArgsOf<"update_service">, "docker_compose_raw" | "as_given">): void {
  const errors = as_given ? [] : rewritingErrors(compose);
  if (errors.length > 0) throw new Problem("unsupported", errors.join(" "));
}

/** The `rewritingErrors` of the file that Coolify last loaded from an application's repository, if the token can see it. */
export function loadedFileErrors({ build_pack, settings, docker_compose_raw: compose }: Workload): string[] {
  if (build_pack !== "dockercompose" || fieldsOf(settings).is_raw_compose_deployment_enabled) return [];
  try {
    return rewritingErrors(compose);
  } catch (error) {
    // Invalid YAML fails the deployment, and the build log reports that.
    if (error instanceof Problem) return [];
    throw error;
  }
}
