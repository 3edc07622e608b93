import { isJsonObject } from "../../../core/result.ts";
import { tryParseCompose } from "../api/compose-yaml.ts";
import type { WorkloadKind } from "../api/workloads.ts";

export interface ComposeContainer {
  name: string;
  image: string;
  isBuilt: boolean;
  hasEnvFile: boolean;
  /** The entries as written in the file. `null` passes on the variable of the same name. */
  environment: Map<string, string | null>;
  /** The variables whose stored text Coolify writes into `environment`, replacing the file's entry. */
  copied: Set<string>;
}

export interface ComposeFile {
  containers: ComposeContainer[];
  /** The variables that the file mentions as `$NAME` or `${NAME}`. */
  mentioned: Set<string>;
  /** The mentioned variables that Compose still has to fill in after Coolify has made its copies. */
  interpolated: Set<string>;
  /** The variables without which Compose rejects the file, as in `${NAME:?}`. */
  required: Set<string>;
}

export function namesIn(text: string | null | undefined): string[] {
  return [...(text ?? "").matchAll(/\$\$|\$\{?(\w+)/g)].flatMap(([, name]) => name ?? []);
}

/** The generated variable that an entry is assigned from. Coolify overwrites such an entry's variable at each start. */
export function generatedSourceOf(value: string | null | undefined): string | undefined {
  return /^\$\{?(SERVICE_\w*)/.exec(value ?? "")?.[1];
}

function entriesOf(section: unknown): [string, string | null][] {
  if (isJsonObject(section)) {
    return Object.entries(section).map(([name, value]) => [name, value === null ? null : String(value)]);
  }
  return (Array.isArray(section) ? section : []).map((line) => {
    const [name = "", ...value] = String(line).split("=");
    return [name, value.join("=")];
  });
}

/** Coolify copies the variable that an entry starts with, and those in its default, unless it is plain `NAME=${NAME}`. */
function copiesFor(kind: WorkloadKind, name: string, value: string | null): string[] {
  if (value === "") return [name];
  if (!value?.startsWith("$") || value === `$${name}` || value.startsWith(`\${${name}}`)) return [];
  if (kind === "service" ? generatedSourceOf(value) : value.startsWith("$SERVICE_")) return [];
  const braced = /\{(?:[^{}]|\{(?:[^{}]|\{[^{}]*\})*\})*\}/.exec(value)?.[0];
  if (!braced) return /^\$\w+$/.test(value) ? namesIn(value) : [];
  return [...`$${braced}`.matchAll(/\$\{(\w+)/g)].flatMap(([, variable]) => variable ?? []);
}

/** Works out how a compose file uses variables. `isRaw` means that Coolify deploys the file unchanged. */
export function readComposeFile(kind: WorkloadKind, text: unknown, isRaw = false): ComposeFile | undefined {
  const found = tryParseCompose(text);
  if (!found) return undefined;
  const { volumes, networks, configs, secrets } = found;
  const interpolated = namesIn(JSON.stringify([volumes, networks, configs, secrets]));
  const required: string[] = [];
  const containers = Object.entries(found.services).map(([name, service]): ComposeContainer => {
    const { environment: section, ...rest } = service;
    const buildArguments = isJsonObject(rest.build) && !isRaw ? entriesOf(rest.build.args) : [];
    const environment = new Map([...entriesOf(section), ...buildArguments]);
    const copied = new Set(isRaw ? [] : [...environment].flatMap((entry) => copiesFor(kind, ...entry)));
    const left = [...environment].filter(([key]) => !copied.has(key));
    interpolated.push(
      ...namesIn(JSON.stringify(rest)),
      ...left.flatMap(([key, value]) => (value ? namesIn(value) : key)),
    );
    required.push(
      ...namesIn(
        JSON.stringify([rest, left])
          .match(/\$\$|\$\{\w+:?\?/g)
          ?.join(),
      ),
    );
    const hasEnvFile = !isRaw || /(^|[/",])\.env"/.test(JSON.stringify(rest.env_file ?? ""));
    return {
      name,
      image: String(rest.image ?? ""),
      isBuilt: Boolean(rest.build),
      hasEnvFile,
      environment,
      copied,
    };
  });
  const inEntries = containers.flatMap(({ environment }) => [...environment.values()].flatMap(namesIn));
  return {
    containers,
    mentioned: new Set([...interpolated, ...inEntries]),
    interpolated: new Set(interpolated),
    required: new Set(required),
  };
}
