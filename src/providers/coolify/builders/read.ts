import * as z from "zod";
import { pick } from "../../../core/collections.ts";
import { isJsonObject, type JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineRead, type ReadOperation } from "../../../provider-api/operation.ts";
import { isSecretField } from "../secret-fields.ts";
import {
  type ArgsOf,
  type Definition,
  type OperationName,
  type Resolved,
  readInfoOf,
  resolveArguments,
} from "./definition.ts";
import { callRoute, records, routeOf } from "./request.ts";
import { locateRow, type ResourceType } from "./resource-type.ts";

export interface ReadDefinition<Given = JsonObject, Added = JsonObject> extends Definition<Given, Added> {
  /** Lets callers pass a row's name in place of its id. */
  resourceType?: ResourceType;
  /** Replaces the plain request to the route. */
  fetch?(context: Context, args: NoInfer<Resolved<Given, Added>>): Promise<unknown>;
  /** The reply is a list, and only these fields of its rows are shown. */
  columns?: string[];
  untrusted?: boolean;
}

/** Drops null fields and shortens the embedded server, which together make up most of a record. */
export function trimRecord(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(trimRecord);
  if (!isJsonObject(value)) return value;
  const entries = Object.entries(value)
    .filter(([, member]) => member !== null)
    .map(([name, member]) => [
      name,
      name === "server" && isJsonObject(member) ? pick(member, ["uuid", "name", "ip"]) : trimRecord(member),
    ]);
  return Object.fromEntries(entries);
}

export function read<Name extends OperationName, Added extends JsonObject>(
  typed: { id: Name } & ReadDefinition<ArgsOf<Name>, Added>,
): ReadOperation {
  const definition: ReadDefinition = typed;
  const { resourceType, fetch, columns, untrusted } = definition;
  return defineRead<JsonObject>({
    ...readInfoOf(definition, resourceType),
    untrusted,
    async run(context, given) {
      const resolved = await resolveArguments(context, definition, given);
      const addressesRow = resourceType?.param && routeOf(definition.route).params?.[resourceType.param];
      const found = addressesRow ? await locateRow(context, resourceType, resolved) : undefined;
      const args = found?.args ?? resolved;
      if (found && !fetch && resourceType?.get === definition.route) return trimRecord(found.row);

      const shape = columns ? records : z.unknown();
      const reply = await (fetch
        ? fetch(context, args)
        : callRoute<unknown>(context, definition, args, shape));
      if (!columns) return trimRecord(reply);
      // Mask first: whether a field is secret can depend on other fields, which the columns may leave out.
      const rows = records.parse(context.redactor.fields(reply, isSecretField));
      return rows.map((row) => trimRecord(pick(row, columns)));
    },
  });
}
