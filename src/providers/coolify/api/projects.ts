import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { checkedId } from "./ids.ts";
import { listOf, text } from "./shapes.ts";

const project = z.looseObject({
  uuid: z.string(),
  name: z.string(),
  description: text,
  /** Only in the detail. */
  environments: z.array(z.looseObject({ id: z.number(), uuid: z.string(), name: z.string() })).optional(),
});
export type Project = z.infer<typeof project>;

export function listProjects({ http }: Context): Promise<Project[]> {
  return http.json({ method: "GET", path: "/projects" }, listOf(project));
}

export async function readProject({ http }: Context, uuid: string): Promise<Project> {
  const params = { uuid: checkedId("project", uuid) };
  return http.json({ method: "GET", path: "/projects/{uuid}", params }, project);
}
