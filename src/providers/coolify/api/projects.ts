import * as z from "zod";
import { mapConcurrently } from "../../../core/concurrently.ts";
import type { Context } from "../../../provider-api/context.ts";
import { checkedId } from "./ids.ts";
import { keepNamesReadable } from "./public-names.ts";
import { listOf, text } from "./shapes.ts";

const READS_AT_ONCE = 4;

const project = z.looseObject({
  uuid: z.string(),
  name: z.string(),
  description: text,
  /** Missing in the list of projects. */
  environments: z.array(z.looseObject({ id: z.number(), uuid: z.string(), name: z.string() })).optional(),
});
export type Project = z.infer<typeof project>;

export async function listProjects(context: Context): Promise<Project[]> {
  return keepNamesReadable(
    context,
    await context.http.json({ method: "GET", path: "/projects" }, listOf(project)),
  );
}

export async function readProject(context: Context, uuid: string): Promise<Project> {
  const params = { uuid: checkedId("project", uuid) };
  return keepNamesReadable(
    context,
    await context.http.json({ method: "GET", path: "/projects/{uuid}", params }, project),
  );
}

/** Every project with its environments, which takes a request for each. */
export async function readAllProjects(context: Context): Promise<Project[]> {
  return mapConcurrently(await listProjects(context), READS_AT_ONCE, ({ uuid }) =>
    readProject(context, uuid),
  );
}

/** Finds the project of an environment's id or uuid. An environment does not name it, so each project is read. */
export async function findProjectOf(context: Context, environment: unknown): Promise<Project | undefined> {
  for (const { uuid } of await listProjects(context)) {
    const project = await readProject(context, uuid);
    if (project.environments?.some(({ id, uuid }) => id === environment || uuid === environment))
      return project;
  }
  return undefined;
}
