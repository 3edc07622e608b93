import type { NextCall } from "../../core/result.ts";
import { dynamicCall } from "../../provider-api/call.ts";
import { roleAs } from "../../provider-api/role.ts";
import { propertiesOf, variantsOf } from "../../provider-api/schema.ts";
import { callOn, type Node } from "../node.ts";
import { reportHooksOf } from "./report.ts";

/** The call that deletes an unused resource. A record with several addresses gets none, since one may be in use. */
export function removalOf(node: Node): NextCall | undefined {
  const { role, resource, connection, ref } = node;
  const record = roleAs(role, "record");
  if (record) {
    const { addresses, wiring } = resource;
    const isSingleAddress = addresses.length === 1 && !wiring?.alias;
    return isSingleAddress ? callOn(node, record.withdraw(resource, addresses)) : undefined;
  }

  const operation = connection.provider.operations.find(({ id }) => id === reportHooksOf(node).removal);
  if (!operation) return undefined;
  const targets = propertiesOf(operation.args)
    .filter(([, schema]) => variantsOf(schema).some(({ kind }) => kind === resource.kind))
    .map(([argument]) => [argument, ref]);
  return callOn(node, dynamicCall(operation.id, Object.fromEntries(targets)));
}
