import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { undefinedOn } from "../../../core/tolerate.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import { KILLED } from "../../../provider-kit/containers/state.ts";
import { parseReply } from "../../../transport/reply.ts";
import type { Request } from "../../../transport/types.ts";
import {
  type ContainerDetail,
  containerRecord,
  containerRow,
  fromRecord,
  fromRow,
  healthStatus,
} from "./container-records.ts";
import { explainKill } from "./memory-kills.ts";
import { isIdOf } from "./schema.ts";
import { learnSecrets } from "./secrets.ts";

const containerRows = z.array(containerRow);
const NAME_OR_ID = /^[a-z0-9][\w.-]*$/i;

/** The engine's filters, such as `{ network: ["backend"] }`. A container has to pass each. */
type Filters = Record<string, string[]>;

function listRequest(filters: Filters): Request {
  const isEmpty = Object.values(filters).flat().length === 0;
  const query = { all: true, filters: isEmpty ? undefined : JSON.stringify(filters) };
  return { method: "GET", path: "/containers/json", query };
}

/** Running and stopped containers that have all these labels. */
export function listContainers(context: Context, labels: Record<string, string> = {}): Promise<Container[]> {
  return filterContainers(context, { label: Object.entries(labels).map((label) => label.join("=")) });
}

export async function filterContainers(context: Context, filters: Filters): Promise<Container[]> {
  const reply = await context.http.send(listRequest(filters));
  const containers = parseReply(reply, containerRows, context.connection.name).map(fromRow);
  const isPodman = reply.headers["libpod-api-version"] !== undefined;
  return isPodman ? addHealth(context, containers, filters) : containers;
}

/** Podman leaves the health out of a list, but can filter by it. */
async function addHealth({ http }: Context, containers: Container[], filters: Filters): Promise<Container[]> {
  const lists = healthStatus.options.map(async (health) => {
    const rows = await http.json(listRequest({ ...filters, health: [health] }), containerRows);
    return rows.map(({ Id }) => [Id, health] as const);
  });
  const healthById = new Map((await Promise.all(lists)).flat());
  return containers.map((container) =>
    container.state === "running" ? { ...container, health: healthById.get(container.id) } : container,
  );
}

/** Inspects a container by name or id, and tells the redactor of its secrets. Undefined if there is none. */
export async function findContainer(
  context: Context,
  container: string,
): Promise<ContainerDetail | undefined> {
  if (!NAME_OR_ID.test(container)) return undefined;
  const request: Request = { method: "GET", path: "/containers/{container}/json", params: { container } };
  const record = await undefinedOn(context.http.json(request, containerRecord), "not_found");
  const found = record && fromRecord(record);
  if (!found || (found.name !== container && !isIdOf(container, found.id))) return undefined;
  const { id, name, image, imageId, networks, mounts } = found;
  const names = [id, name, image, imageId, ...networks.map((each) => each.name)];
  for (const each of [...names, ...mounts.flatMap(({ volume }) => volume ?? [])])
    context.redactor.keepReadable(each);
  learnSecrets(context, found.record);
  if (found.exitCode === KILLED) found.memoryKill ??= await explainKill(context, found);
  return found;
}

/** As `findContainer`, but throws `not_found`. */
export async function inspectContainer(context: Context, container: string): Promise<ContainerDetail> {
  const found = await findContainer(context, container);
  if (found) return found;
  throw new Problem("not_found", `There is no container "${container}" on "${context.connection.name}".`);
}
