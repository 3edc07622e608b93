import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import { defineRead, type ReadOperation } from "../../../catalog/operation.ts";
import { pick } from "../../../core/collections.ts";
import { type Fields, isFields } from "../../../core/result.ts";
import { isSecretField } from "../secret-fields.ts";
import { type Definition, headOf, resolveArguments } from "./definition.ts";
import { type Family, locate } from "./family.ts";
import { call, records, routeOf } from "./request.ts";

export interface Read extends Definition {
  /** Lets callers pass a name for the family's id in the path. */
  family?: Family;
  /** Instead of a plain request to the route. */
  fetch?(context: Context, args: Fields): Promise<unknown>;
  /** The reply is a list, and only these members of its rows are shown. */
  columns?: string[];
  untrusted?: boolean;
}

/** Most of a record is unset fields and a copy of its whole server. */
export function slim(value: unknown): unknown {
  if (Array.isArray(value)) return value.map(slim);
  if (!isFields(value)) return value;
  const entries = Object.entries(value)
    .filter(([, member]) => member !== null)
    .map(([name, member]) => [
      name,
      name === "server" && isFields(member) ? pick(member, ["uuid", "name", "ip"]) : slim(member),
    ]);
  return Object.fromEntries(entries);
}

export function read(definition: Read): ReadOperation {
  const { family, fetch, columns, untrusted } = definition;
  return defineRead<Fields>({
    ...headOf(definition, family),
    untrusted,
    async run(context, given) {
      const resolved = await resolveArguments(context, definition, given);
      const addressesRow = family?.param && routeOf(definition.route).params?.[family.param];
      const found = addressesRow ? await locate(context, family, resolved) : undefined;
      const args = found?.args ?? resolved;
      if (found && !fetch && family?.get === definition.route) return slim(found.row);

      const shape = columns ? records : z.unknown();
      const reply = await (fetch ? fetch(context, args) : call<unknown>(context, definition, args, shape));
      if (!columns) return slim(reply);
      // Masked first, since some fields are secret only beside members that the columns leave out.
      const rows = records.parse(context.redactor.fields(reply, isSecretField));
      return rows.map((row) => slim(pick(row, columns)));
    },
  });
}
