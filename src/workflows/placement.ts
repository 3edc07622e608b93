import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import type { JsonObject } from "../core/result.ts";
import { resolveWithin } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import type { StepRequest } from "../engine/steps/types.ts";
import { named } from "../topology/match.ts";
import { LATER } from "./operation.ts";

/** The Coolify server and project in which a workflow creates resources. */
export interface Placement {
  handle: ConnectionHandle;
  server: { ref: string; name: string };
  /** Creates the project, if it does not exist. */
  steps: StepRequest[];
  /** A step that creates a resource on this server and in this project. The step is named after `kind`. */
  create(kind: string, operation: string, args: JsonObject): StepRequest;
}

interface PlacementArgs {
  project: string;
  environment?: string;
  server?: string;
}

export async function placementOf(
  scope: CallScope,
  handle: ConnectionHandle,
  wanted: PlacementArgs,
): Promise<Placement> {
  const idOf = async (kind: string, text: string) =>
    (await resolveWithin(scope, { handle, kind: handle.kind(kind) }, idIn(handle, text), true)).id;
  const servers = await scope.list(handle, handle.kind("coolify_server"), false);
  const chosen = wanted.server && (await idOf("coolify_server", wanted.server));
  const [server, other] = servers.filter(({ id }) => id === (chosen ?? id));
  if (!server || other) {
    const names = servers.map(({ name }) => name).join(", ");
    throw new Problem("ambiguous", `Pass "server": one of ${names}.`);
  }

  const projects = await scope.list(handle, handle.kind("project"), true);
  const exists = parseRef(wanted.project) !== undefined || projects.some(named(wanted.project));
  if (!exists && (wanted.environment ?? "production") !== "production") {
    throw new Problem(
      "invalid_arguments",
      'A new project has only the environment "production". Leave "environment" out.',
    );
  }
  const place = {
    server_uuid: server.id,
    project_uuid: exists ? await idOf("project", wanted.project) : LATER,
    environment_name: wanted.environment,
  };
  const project: StepRequest = {
    name: "project",
    handle,
    operation: "coolify.create_project",
    args: { name: wanted.project },
    sole: { kind: "project", name: wanted.project },
    builtOn: "filled",
  };
  return {
    handle,
    server: { ref: handle.ref(server.kind, server.id), name: server.name },
    steps: exists ? [] : [project],
    create: (kind, operation, args) => ({
      ...{ name: kind, handle, operation, args: { ...args, ...place } },
      sole: { kind, name: String(args.name) },
      ...(!exists && {
        takes: [{ from: "project", into: ["project_uuid"] }],
        foreseen: { title: `create ${kind} ${args.name} in ${wanted.project}/production on ${server.name}` },
      }),
    }),
  };
}

function idIn(handle: ConnectionHandle, text: string): string {
  const ref = parseRef(text);
  return ref?.connection === handle.name ? ref.id : text;
}
