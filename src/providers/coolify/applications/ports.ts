import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { Redactor } from "../../../redact/redactor.ts";
import { addressesIn, toUrl, urlsIn } from "../api/domains.ts";
import { findVariable, readVariables, valuesOf } from "../api/variables.ts";
import { dropEmpty } from "../builders/definition.ts";
import { readRecord } from "../workloads/resource-type.ts";
import { mainPort, PORT_FIELDS } from "./labels/routes.ts";

/** The main port before and after a write, if the application gives the earlier one up. */
function portMove(row: JsonObject, args: JsonObject) {
  const after = { ...row, ...pick(args, PORT_FIELDS) };
  const [from, to] = [mainPort(row), mainPort(after)];
  const isGivenUp = from && to && from !== to && !urlsIn(after.ports_exposes).includes(from);
  return isGivenUp && !args.as_given ? { from, to } : undefined;
}

/** The fields that would go on naming a port that the application gives up. */
export function impliedByPort(row: JsonObject, args: JsonObject): JsonObject {
  // Both serve with nginx on port 80. For is_static, Coolify sets that port itself.
  const turnsStatic = args.is_static || (args.build_pack === "static" && !args.as_given);
  const port = turnsStatic && args.ports_exposes === undefined ? { ports_exposes: "80" } : {};
  const move = portMove(row, { ...args, ...port });
  if (!move) return port;

  const addresses = addressesIn(row.fqdn);
  const moved = addresses.map((address) =>
    address.port === move.from ? { ...address, port: move.to } : address,
  );
  const movesDomains = args.domains === undefined && addresses.some(({ port }) => port === move.from);
  const movesCheck = args.health_check_port === undefined && String(row.health_check_port) === move.from;
  return {
    ...port,
    ...(movesDomains && { domains: moved.map(toUrl).join(",") }),
    ...(movesCheck && { health_check_port: move.to }),
  };
}

/** Coolify passes the main port to the container as `PORT`, unless the application has that variable itself. */
export async function movePortVariable(
  context: Context,
  args: JsonObject,
): Promise<SequenceCall[] | undefined> {
  if (args.ports_exposes === undefined) return undefined;
  const move = portMove(await readRecord(context, "application", args), args);
  if (!move) return undefined;
  // No value is shown, so none needs masking.
  const apart = { ...context, redactor: new Redactor(context.redactor) };
  const variable = findVariable(await readVariables(apart, "application", String(args.uuid)), "PORT", false);
  if (!variable || !valuesOf(variable).includes(move.from)) return undefined;
  return [
    {
      operation: "coolify.set_application_variables",
      args: { uuid: args.uuid, variables: { PORT: move.to } },
    },
    { operation: "coolify.update_application", args },
  ];
}

/** What does not follow a new main port, since it names one of its own. */
export function unmovedPorts(row: JsonObject, args: JsonObject): string[] {
  const after = { ...row, ...pick(args, [...PORT_FIELDS, "health_check_port"]) };
  const isOther = (port: unknown) => port && String(port) !== mainPort(after);
  return dropEmpty([
    ...addressesIn(args.domains ?? row.fqdn).map(
      ({ host, port }) => isOther(port) && `${host} names port ${port}, which outranks ports_exposes.`,
    ),
    isOther(after.health_check_port) && `The health check stays on port ${after.health_check_port}.`,
    row.custom_labels === undefined &&
      "This token cannot read variables. If the application has its own PORT, change that too.",
  ]);
}
