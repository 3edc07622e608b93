import { Problem, toProblem } from "../../../core/problem.ts";
import { withTimeout } from "../../../core/timeout.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Redactor } from "../../../redact/redactor.ts";
import { findContainer, listContainers } from "./containers.ts";
import { PROJECT_LABEL } from "./projects.ts";

/** The engine does not answer for a container that hangs. The log still needs the rest of the timeout. */
const SHARE_OF_TIMEOUT = 1 / 4;

/** The projects whose secrets each call's redactor has been told of, by ref. */
const learnedProjects = new WeakMap<Redactor, Map<string, Promise<string | undefined>>>();

/**
 * Tells the redactor of the secrets in all of a container's compose project. A service may read its database's password
 * from a mounted file, and print it. Returns a caveat if some could not be read, and never throws.
 */
export async function learnProjectSecrets(
  context: Context,
  { labels }: Container,
): Promise<string | undefined> {
  const project = labels[PROJECT_LABEL];
  if (!project || !context.permits("docker.list_containers") || !context.permits("docker.get_container"))
    return undefined;
  const learned = learnedProjects.get(context.redactor) ?? new Map<string, Promise<string | undefined>>();
  learnedProjects.set(context.redactor, learned);
  const ref = context.ref("compose_project", project);
  if (!learned.has(ref)) learned.set(ref, learnBriefly(context, project));
  return learned.get(ref);
}

async function learnBriefly(context: Context, project: string): Promise<string | undefined> {
  const late = () => new Problem("timeout", "The engine did not answer in time.");
  try {
    await withTimeout(inspectEach(context, project), context.connection.timeoutMs * SHARE_OF_TIMEOUT, late);
    return undefined;
  } catch (error) {
    return `The log is not masked with the secrets of every container in the project ${project}. ${toProblem(error).message}`;
  }
}

/** One container that cannot be read does not keep the others from being read. */
async function inspectEach(context: Context, project: string): Promise<void> {
  const containers = await listContainers(context, { [PROJECT_LABEL]: project });
  for (const result of await Promise.allSettled(containers.map(({ id }) => findContainer(context, id))))
    if (result.status === "rejected") throw result.reason;
}
