import { pick } from "../../../core/collections.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { SequenceCall } from "../../../provider-api/sequence.ts";
import { Redactor } from "../../../redact/redactor.ts";
import { addressesIn, toUrl, urlsIn } from "../api/domains.ts";
import { findVariable, readVariables, valuesOf } from "../api/variables.ts";
import { type ArgsOf, dropEmpty } from "../builders/definition.ts";
import { readRecord } from "../workloads/resource-type.ts";
import type { ApplicationArgs } from "./args.ts";
import { mainPort, PORT_FIELDS } from "./labels/routes.ts";

/** The main port before and after a write, if the application stops exposing the old one. */
function portMove(row: JsonObject, args: ApplicationArgs) {
  const after = { ...row, ...pick(args, PORT_FIELDS) };
  const [from, to] = [mainPort(row), mainPort(after)];
  const isDropped = from && to && from !== to && !urlsIn(after.ports_exposes).includes(from);
  return isDropped && !args.as_given ? { from, to } : undefined;
}

/** New values for the fields that would otherwise still name the old port. */
export function impliedByPort(row: JsonObject, args: ApplicationArgs): ApplicationArgs {
  // A static site is served by nginx on port 80. For is_static, Coolify sets that port itself.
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
  args: ArgsOf<"update_application">,
): Promise<SequenceCall[] | undefined> {
  if (args.ports_exposes === undefined) return undefined;
  const move = portMove(await readRecord(context, "application", args), args);
  if (!move) return undefined;
  // Use a separate redactor: no value is shown, so the result should not mask them.
  const isolated = { ...context, redactor: new Redactor(context.redactor) };
  const variable = findVariable(await readVariables(isolated, "application", args.uuid), "PORT", false);
  if (!variable || !valuesOf(variable).includes(move.from)) return undefined;
  return [
    callTo("coolify.set_application_variables", { uuid: args.uuid, variables: { PORT: move.to } }),
    callTo("coolify.update_application", args),
  ];
}

/** Warns of the settings that have a port of their own, and so do not follow the new main port. */
export function unmovedPorts(row: JsonObject, args: ApplicationArgs): string[] {
  const after = { ...row, ...pick(args, [...PORT_FIELDS, "health_check_port"]) };
  const isOther = (port: unknown) => port && String(port) !== mainPort(after);
  return dropEmpty([
    ...addressesIn(args.domains ?? row.fqdn).map(
      ({ host, port }) => isOther(port) && `${host} names port ${port}, which overrides ports_exposes.`,
    ),
    isOther(after.health_check_port) && `The health check stays on port ${after.health_check_port}.`,
    row.custom_labels === undefined &&
      "This token cannot read variables. If the application has its own PORT, change that too.",
  ]);
}
