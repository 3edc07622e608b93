import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import { resolveWithin } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import type { StepRequest } from "../engine/steps/types.ts";
import { type Call, callTo } from "../provider-api/call.ts";
import { named } from "../topology/match.ts";
import { LATER } from "./operation.ts";

/** The Coolify server and project in which a workflow creates resources. */
export interface Placement {
  handle: ConnectionHandle;
  server: { ref: string; name: string };
  /** Creates the project, if it does not exist. */
  steps: StepRequest[];
  /** The arguments that put a new application or database there. */
  place: { server_uuid: string; project_uuid: string; environment_name?: string };
  /** Makes a step, named after its kind, of a call that creates a resource with those arguments. */
  create(kind: string, call: Call): StepRequest;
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
    ...callTo("coolify.create_project", { name: wanted.project }),
    sole: { kind: "project", name: wanted.project },
    builtOn: "filled",
  };
  return {
    handle,
    server: { ref: handle.ref(server.kind, server.id), name: server.name },
    steps: exists ? [] : [project],
    place,
    create: (kind, { operation, args }) => ({
      ...{ name: kind, handle, operation, args },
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
