import { existsSync, readdirSync } from "node:fs";
import { join } from "node:path";
import * as z from "zod";
import { homeFolder, ifAbsolute, pathVariable } from "../config/paths.ts";
import type { Environment } from "../config/types.ts";
import { MIB, readAtMost } from "../core/limited-file.ts";
import { tryParse } from "../transport/reply.ts";

/** An engine that the user's Docker CLI knows of, or a socket at a usual path. */
export interface KnownEngine {
  /** Where the address was found. */
  source: string;
  /** The name that `docker --context` takes. `default` is `DOCKER_HOST`, or else the usual socket. */
  context?: string;
  url: string;
  certPath?: string;
}

const contextFile = z.object({
  Name: z.string(),
  Endpoints: z.object({ docker: z.object({ Host: z.string() }) }),
});

const DEFAULT_SOCKET = "/var/run/docker.sock";

/** Only reads files: no engine is contacted before the user has chosen it. */
export function findKnownEngines(env: Environment): KnownEngine[] {
  const folder = pathVariable(env, "DOCKER_CONFIG") ?? join(homeFolder(env), ".docker");
  return [...fromVariables(env, folder), ...fromContexts(join(folder, "contexts")), ...fromSockets(env)];
}

function fromVariables(env: Environment, folder: string): KnownEngine[] {
  const host = env.DOCKER_HOST?.trim();
  if (!host) return [];
  const url = host.includes("://") ? host : `tcp://${host}`;
  const certPath = pathVariable(env, "DOCKER_CERT_PATH") ?? (env.DOCKER_TLS_VERIFY && folder);
  return [{ source: "DOCKER_HOST", context: "default", ...addressOf(url, certPath) }];
}

function fromContexts(folder: string): KnownEngine[] {
  const ids = ifReadable(() => readdirSync(join(folder, "meta"))) ?? [];
  const engines = ids.flatMap((id) => {
    const bytes = ifReadable(() => readAtMost(join(folder, "meta", id, "meta.json"), MIB));
    const meta = tryParse(new TextDecoder().decode(bytes), contextFile);
    if (!meta) return [];
    const tls = join(folder, "tls", id, "docker");
    const address = addressOf(meta.Endpoints.docker.Host, existsSync(tls) ? tls : undefined);
    return { source: `context ${meta.Name}`, context: meta.Name, ...address };
  });
  return engines.sort((a, b) => a.context.localeCompare(b.context));
}

function fromSockets(env: Environment): KnownEngine[] {
  const runtime = ifAbsolute(env.XDG_RUNTIME_DIR);
  const rootless = runtime ? [join(runtime, "docker.sock"), join(runtime, "podman", "podman.sock")] : [];
  return [DEFAULT_SOCKET, "/run/podman/podman.sock", ...rootless]
    .filter((path) => existsSync(path))
    .map((path) => ({
      source: "this machine",
      context: path === DEFAULT_SOCKET && !env.DOCKER_HOST ? "default" : undefined,
      url: `unix://${path}`,
    }));
}

/** The Docker CLI ignores certificates for any other scheme. */
function addressOf(url: string, certPath: string | undefined) {
  return { url, certPath: isTcp(url) ? certPath : undefined };
}

export function isTcp(url: string): boolean {
  return /^tcp:\/\//i.test(url);
}

/** Another program's files must not stop `init`, where the address can still be typed. */
function ifReadable<Value>(read: () => Value): Value | undefined {
  try {
    return read();
  } catch {
    return undefined;
  }
}
