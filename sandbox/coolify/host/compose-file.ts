import { posix } from "node:path";
import { isScalar, parseDocument, visit } from "yaml";
import { memoize } from "../../kit/memoize.ts";
import { type ComposeDocument, composeSchema, type ServiceDocument } from "./compose-schema.ts";
import type { ContainerConfig } from "./container.ts";
import { parseDotenv } from "./dotenv.ts";
import { Files } from "./files.ts";
import type { ComposeCheck } from "./host.ts";
import { ComposeError, interpolate, type Lookup } from "./interpolate.ts";
import { splitWords } from "./shell-syntax.ts";

/** The environment that Compose runs in. In a reference it wins over `.env`. */
export const SHELL_ENV = { HOME: "/root", USER: "root", PATH: "/usr/local/bin:/usr/bin:/bin" };

export interface ComposeService {
  name: string;
  container: ContainerConfig;
  /** The service as written, with its references expanded. */
  document: ServiceDocument;
  buildArgs: Record<string, string>;
  /** The networks and volumes that Compose expects to find, and does not make. */
  external: { networks: string[]; volumes: string[] };
}

interface LoadOptions {
  env?: Record<string, string>;
  skipsEnvFiles?: boolean;
}

/** What `docker compose config` works out from the `docker-compose.yaml` and `.env` in a directory. */
export function loadProject(
  files: Files,
  directory: string,
  project: string,
  { env = {}, skipsEnvFiles = false }: LoadOptions = {},
): ComposeService[] {
  const shell = new Map(Object.entries({ ...SHELL_ENV, ...env, COMPOSE_PROJECT_NAME: project }));
  const variables = readEnvFile(files, posix.join(directory, ".env"), (name) => shell.get(name));
  const lookup: Lookup = (name) => shell.get(name) ?? variables?.get(name);
  const compose = readComposeFile(files, posix.join(directory, "docker-compose.yaml"), lookup);

  return Object.entries(compose.services).map(([name, document]) => {
    const external: ComposeService["external"] = { networks: [], volumes: [] };
    const declared = (kind: "networks" | "volumes", key: string) => {
      const declaration = compose[kind]?.[key];
      if (declaration === undefined && !(kind === "networks" && key === "default"))
        throw new ComposeError(`service "${name}" refers to undefined ${kind.slice(0, -1)} ${key}`);
      const fullName = declaration?.name ?? (declaration?.external ? key : `${project}_${key}`);
      if (declaration?.external) external[kind].push(fullName);
      return fullName;
    };
    if (!document.image && !document.build)
      throw new ComposeError(`service "${name}" has neither an image nor a build context specified`);
    for (const other of Object.keys(document.depends_on))
      if (!compose.services[other])
        throw new ComposeError(`service "${name}" depends on undefined service "${other}"`);

    const networks = Object.entries(document.networks);
    if (networks.length === 0 && !document.network_mode) networks.push(["default", null]);
    const ports = document.ports.map(parsePort);
    const container: ContainerConfig = {
      name: document.container_name ?? `${project}-${name}-1`,
      image: document.image || `${project}-${name}`,
      command: typeof document.command === "string" ? splitWords(document.command) : (document.command ?? []),
      env: skipsEnvFiles ? {} : readEnvironment(files, directory, document, lookup),
      labels: {
        ...withValues(document.labels, () => ""),
        "com.docker.compose.project": project,
        "com.docker.compose.service": name,
      },
      restart: document.restart,
      healthCheck: readHealthCheck(document),
      exposedPorts: [...document.expose, ...ports.map((port) => port.target)].map((port) =>
        Number.parseInt(port, 10),
      ),
      publishedPorts: ports.flatMap((port) => port.published || []),
      networks: Object.fromEntries(
        networks.map(([key, options]) => [declared("networks", key), [name, ...(options?.aliases ?? [])]]),
      ),
      mounts: document.volumes.flatMap(({ type, source, target }) => {
        if (!source) return [];
        const isVolume = type === "volume";
        return {
          isVolume,
          target,
          source: isVolume ? declared("volumes", source) : posix.resolve(directory, source),
        };
      }),
    };
    return { name, container, document, external, buildArgs: withValues(document.build?.args ?? {}, lookup) };
  });
}

/** Throws a `ComposeError` for a file that Compose refuses. */
export function checkProject({ project, file, envFile, env }: ComposeCheck): void {
  const files = new Files();
  files.write("/artifacts/docker-compose.yaml", file);
  files.write("/artifacts/.env", envFile);
  loadProject(files, "/artifacts", project, { env, skipsEnvFiles: true });
}

const parseComposeYaml = memoize((text): unknown => {
  const yaml = parseDocument(text, { merge: true });
  if (yaml.errors[0]) throw new ComposeError(`yaml: ${yaml.errors[0].message}`);
  visit(yaml, {
    Pair(_, { key }) {
      if (isScalar(key) && typeof key.value === "number")
        throw new ComposeError(`non-string key: ${key.value}`);
    },
  });
  return yaml.toJS({ maxAliasCount: -1 });
});

function readComposeFile(files: Files, path: string, lookup: Lookup): ComposeDocument {
  const text = files.read(path);
  if (text === undefined) throw new ComposeError(`open ${path}: no such file or directory`);
  const expand = (value: unknown): unknown => {
    if (typeof value === "string") return interpolate(value, lookup);
    if (Array.isArray(value)) return value.map(expand);
    if (value === null || typeof value !== "object") return value;
    return Object.fromEntries(Object.entries(value).map(([key, inner]) => [key, expand(inner)]));
  };
  const { data, error } = composeSchema.safeParse(expand(parseComposeYaml(text)));
  if (data) return data;
  const issues = error.issues.map((issue) => `${issue.path.join(".")}: ${issue.message}`);
  throw new ComposeError(`validating ${path}: ${issues.join("; ")}`);
}

function readEnvFile(files: Files, path: string, outer: Lookup): Map<string, string> | undefined {
  const text = files.read(path);
  try {
    return text === undefined ? undefined : parseDotenv(text, outer);
  } catch (error) {
    if (error instanceof ComposeError) throw new ComposeError(`failed to read ${path}: ${error.message}`);
    throw error;
  }
}

function readEnvironment(files: Files, directory: string, service: ServiceDocument, lookup: Lookup) {
  const own = new Map(Object.entries(withValues(service.environment, lookup)));
  const fromFiles = new Map<string, string>();
  for (const { path, required } of service.env_file) {
    const file = posix.resolve(directory, path);
    const entries = readEnvFile(files, file, (name) => lookup(name) ?? own.get(name) ?? fromFiles.get(name));
    if (!entries && required) throw new ComposeError(`env file ${file} not found`);
    for (const [name, value] of entries ?? []) fromFiles.set(name, value);
  }
  for (const name of Object.keys(service.environment)) fromFiles.delete(name);
  return Object.fromEntries([...fromFiles, ...own]);
}

function withValues(pairs: Record<string, string | null>, lookup: Lookup): Record<string, string> {
  return Object.fromEntries(
    Object.entries(pairs).flatMap(([name, given]) => {
      const value = given ?? lookup(name);
      return value === undefined ? [] : [[name, value]];
    }),
  );
}

function parsePort(port: ServiceDocument["ports"][number]): { target: string; published?: string } {
  if (typeof port !== "string") return port;
  const [target = "", published] = port.split(":").reverse();
  return { target, published };
}

function readHealthCheck({ healthcheck }: ServiceDocument): string[] | undefined {
  if (!healthcheck?.test || healthcheck.disable) return undefined;
  const { test } = healthcheck;
  const [kind, ...words] = typeof test === "string" ? ["CMD-SHELL", test] : test;
  if (kind === "NONE") return undefined;
  if (kind !== "CMD" && kind !== "CMD-SHELL")
    throw new ComposeError('healthcheck.test must start either by "CMD", "CMD-SHELL" or "NONE"');
  return kind === "CMD" ? words : ["sh", "-c", ...words];
}
