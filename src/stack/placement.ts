import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import type { Fields } from "../core/result.ts";
import type { Link } from "../engine/link.ts";
import type { StepRequest } from "../engine/prepare.ts";
import type { Scope } from "../engine/scope.ts";
import { resolveWithin } from "../engine/targets.ts";
import { named } from "../estate/match.ts";
import { LATER } from "./operation.ts";

/** The server and the project of a Coolify in which a workflow creates things. */
export interface Placement {
  link: Link;
  server: { ref: string; name: string };
  /** Makes the project, if there is none. */
  steps: StepRequest[];
  /** A step, named after its kind, that creates something there. */
  create(kind: string, operation: string, args: Fields): StepRequest;
}

interface Wish {
  project: string;
  environment?: string;
  server?: string;
}

export async function placementOf(scope: Scope, link: Link, wish: Wish): Promise<Placement> {
  const idOf = async (kind: string, text: string) =>
    (await resolveWithin(scope, { link, kind: link.kind(kind) }, idIn(link, text), true)).id;
  const servers = await scope.list(link, link.kind("coolify_server"), false);
  const chosen = wish.server && (await idOf("coolify_server", wish.server));
  const [server, other] = servers.filter(({ id }) => id === (chosen ?? id));
  if (!server || other) {
    const names = servers.map(({ name }) => name).join(", ");
    throw new Problem("ambiguous", `Pass "server": one of ${names}.`);
  }

  const projects = await scope.list(link, link.kind("project"), true);
  const exists = parseRef(wish.project) !== undefined || projects.some(named(wish.project));
  if (!exists && (wish.environment ?? "production") !== "production") {
    throw new Problem(
      "invalid_arguments",
      'A new project has only the environment "production". Leave "environment" out.',
    );
  }
  const place = {
    server_uuid: server.id,
    project_uuid: exists ? await idOf("project", wish.project) : LATER,
    environment_name: wish.environment,
  };
  const project: StepRequest = {
    name: "project",
    link,
    operation: "coolify.create_project",
    args: { name: wish.project },
    sole: { kind: "project", name: wish.project },
    builtOn: "filled",
  };
  return {
    link,
    server: { ref: link.ref(server.kind, server.id), name: server.name },
    steps: exists ? [] : [project],
    create: (kind, operation, args) => ({
      ...{ name: kind, link, operation, args: { ...args, ...place } },
      sole: { kind, name: String(args.name) },
      ...(!exists && {
        takes: [{ from: "project", into: ["project_uuid"] }],
        foreseen: { title: `create ${kind} ${args.name} in ${wish.project}/production on ${server.name}` },
      }),
    }),
  };
}

function idIn(link: Link, text: string): string {
  const ref = parseRef(text);
  return ref?.connection === link.name ? ref.id : text;
}
