import * as z from "zod";
import { hasReason, Problem } from "../../../core/problem.ts";
import type { Container } from "../../../provider-api/container-host.ts";
import type { Context } from "../../../provider-api/context.ts";
import {
  type ContainerDetail,
  containerRecord,
  containerRow,
  fromRecord,
  fromRow,
} from "./container-records.ts";
import { learnSecrets } from "./secrets.ts";

/** The length of an id as `docker ps` shows it. */
export const SHORT_ID_LENGTH = 12;

/** Running and stopped containers that have all these labels, newest first. */
export async function listContainers(
  { http }: Context,
  labels: Record<string, string> = {},
): Promise<Container[]> {
  const label = Object.entries(labels).map(([name, value]) => `${name}=${value}`);
  const query = { all: true, filters: label.length > 0 ? JSON.stringify({ label }) : undefined };
  const rows = await http.json({ method: "GET", path: "/containers/json", query }, z.array(containerRow));
  return rows.map(fromRow);
}

/** Inspects a container by name or id, and tells the redactor of its secrets. Undefined if there is none. */
export async function findContainer(
  context: Context,
  container: string,
): Promise<ContainerDetail | undefined> {
  const record = await context.http
    .json({ method: "GET", path: "/containers/{container}/json", params: { container } }, containerRecord)
    .catch((error: unknown) => {
      if (hasReason(error, "not_found")) return undefined;
      throw error;
    });
  if (!record) return undefined;
  const found = fromRecord(record);
  // The engine also accepts any prefix of an id, so the name `db` could lead to an unrelated container.
  const isId = container.length >= SHORT_ID_LENGTH && found.id.startsWith(container);
  if (found.name !== container && !isId) return undefined;
  learnSecrets(context, found);
  return found;
}

/** As `findContainer`, but throws `not_found`. */
export async function inspectContainer(context: Context, container: string): Promise<ContainerDetail> {
  const found = await findContainer(context, container);
  if (found) return found;
  throw new Problem("not_found", `There is no container "${container}" on "${context.connection.name}".`);
}
