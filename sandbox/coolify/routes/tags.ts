import { readBody, text } from "../http/input.ts";
import { byUuid, findResource } from "../http/lookup.ts";
import { created, invalid, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, read, since, write } from "../http/route.ts";
import { save } from "../model/columns.ts";
import { allResources, RESOURCE_KINDS, type Resource } from "../model/resource.ts";
import { addTag, allTags, type Tag } from "../model/tag.ts";

const tagsOn = (call: Call, { sim }: Resource) => allTags(call).filter(({ name }) => sim.tags.includes(name));
const findTag = (call: Call) => byUuid(allTags(call), call.params.uuid, "Tag not found.");

function tidyName(value: unknown, field: string): string {
  const name = text(value)?.toLowerCase() ?? "";
  return name.length >= 2 ? name : invalid({ [field]: ["A tag name must be at least 2 characters."] });
}

function readFreeName(call: Call, self?: Tag): string {
  const name = tidyName(readBody(call, { fields: { name: "" }, required: ["name"] }).name, "name");
  if (allTags(call).some((tag) => tag !== self && tag.name === name)) {
    refuse(409, "Tag with this name already exists.");
  }
  return name;
}

function forget({ state }: Call, tag: Tag): void {
  state.tags = state.tags.filter((other) => other !== tag);
  for (const { sim } of allResources(state)) sim.tags = sim.tags.filter((name) => name !== tag.name);
}

function rename(call: Call) {
  const tag = findTag(call);
  const name = readFreeName(call, tag);
  for (const { sim } of allResources(call.state))
    sim.tags = sim.tags.map((old) => (old === tag.name ? name : old));
  return ok(save(call, tag, { name }));
}

function attach(call: Call, resource: Resource) {
  const { tag_name, tag_names } = readBody(call, { fields: { tag_name: "", tag_names: [] } });
  if (Boolean(tag_name) === Boolean(tag_names?.length)) {
    invalid({ tag_name: ["Provide either tag_name or tag_names, not both."] });
  }
  const names = tag_name
    ? [tidyName(tag_name, "tag_name")]
    : (tag_names ?? []).map((name) => tidyName(name, "tag_names"));
  resource.sim.tags = [...new Set([...resource.sim.tags, ...names])];
  return created(tagsOn(call, resource));
}

/** The tag goes with its last use. */
function detach(call: Call, resource: Resource) {
  const tag = byUuid(tagsOn(call, resource), call.params.tag_uuid, "Tag not found on resource.");
  resource.sim.tags = resource.sim.tags.filter((name) => name !== tag.name);
  if (!allResources(call.state).some(({ sim }) => sim.tags.includes(tag.name))) forget(call, tag);
  return ok({ message: "Tag removed." });
}

export const tagRoutes: Route[] = [
  ...since("4.2.0", [
    read("/tags", (call) => ok(allTags(call))),
    ...RESOURCE_KINDS.flatMap((kind) => {
      const path = `/${kind}s/{uuid}/tags`;
      return [
        read(path, (call) => ok(tagsOn(call, findResource(call, kind)))),
        write("POST", path, (call) => attach(call, findResource(call, kind))),
        write("DELETE", `${path}/{tag_uuid}`, (call) => detach(call, findResource(call, kind))),
      ];
    }),
  ]),
  ...since("4.3.0", [
    write("POST", "/tags", (call) => created(addTag(call, readFreeName(call)))),
    write("PATCH", "/tags/{uuid}", rename),
    write("DELETE", "/tags/{uuid}", (call) => {
      forget(call, findTag(call));
      return ok({ message: "Tag deleted." });
    }),
  ]),
];
