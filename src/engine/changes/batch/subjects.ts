import { ANY_KIND } from "../../../provider-api/schema.ts";
import { refOf } from "../../resolve/list-resources.ts";
import { idArguments } from "../../resolve/operations.ts";
import type { StepRequest } from "../../steps/types.ts";
import type { Upcoming } from "./types.ts";

/** The ref of the resource that a step changes, as far as its arguments show. A create has none. */
export function subjectOf(step: StepRequest): string | undefined {
  const { handle, args } = step;
  const operation = handle.operation(step.operation);
  if (!operation || kindCreatedBy(step)) return undefined;
  const ids = idArguments(operation, args);
  const { kind, texts: [id] = [] } =
    ids.find(({ name }) => operation.path.includes(`{${name}}`)) ?? ids[0] ?? {};
  if (!kind || !id) return undefined;
  return kind === ANY_KIND ? id : handle.ref(kind, id);
}

export function creationOf(upcoming: Upcoming[], ref: string | undefined): Upcoming | undefined {
  return upcoming.find((each) => refOf(each) === ref);
}

/** The resource that a step creates, if it has a name that later calls can use. `index` makes its placeholders unique. */
export function upcomingFrom(step: StepRequest, index: number): Upcoming[] {
  const { handle, args, call } = step;
  const kind = handle.provider.kinds.find(({ kind }) => kind === kindCreatedBy(step));
  const { name } = args;
  if (!kind || typeof name !== "string") return [];
  const id = `(new ${kind.kind} ${index + 1}, from call ${call})`;
  const resource = { kind: kind.kind, id, name, domains: [], addresses: [], links: [], details: {} };
  return [{ handle, kind, resource, step, ipv4: `0.0.1.${index}` }];
}

function kindCreatedBy({ handle, operation: id }: StepRequest): string | undefined {
  const operation = handle.operation(id);
  return operation && "creates" in operation ? operation.creates : undefined;
}
