import { Problem } from "../core/problem.ts";
import type { JsonObject } from "../core/result.ts";
import type { OperationId } from "../provider-api/call.ts";
import type { Context } from "../provider-api/context.ts";
import type { Resource, ResourceKind } from "../provider-api/resource.ts";

interface ListedKind<Row> extends Omit<ResourceKind, "operations" | "list" | "read"> {
  /** The read operation that makes the same request as `listRows`. */
  operation: OperationId;
  listRows(context: Context): Promise<Row[]>;
  /** Lists and `details` that are left out are empty. */
  describe(row: Row): Pick<Resource, "id" | "name"> & Partial<Omit<Resource, "kind">>;
}

/** Builds a resource kind for an API whose list returns whole records, so that reading one needs no other request. */
export function kindFromList<Row extends JsonObject>(listed: ListedKind<Row>): ResourceKind {
  const { operation, listRows, describe, ...rest } = listed;
  const { kind } = rest;
  const toResource = (row: Row) => ({
    kind,
    domains: [],
    addresses: [],
    links: [],
    details: {},
    ...describe(row),
  });
  return {
    ...rest,
    operations: { list: operation, read: operation },
    list: async (context) => (await listRows(context)).map(toResource),
    async read(context, id) {
      const row = (await listRows(context)).find((each) => describe(each).id === id);
      if (!row) throw new Problem("not_found", `There is no ${kind} "${id}".`);
      return { resource: toResource(row), full: row };
    },
  };
}
