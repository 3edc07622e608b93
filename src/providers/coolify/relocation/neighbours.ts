import { listSome } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { publishedBy } from "../api/addresses.ts";
import { urlsIn } from "../api/domains.ts";
import type { Server } from "../api/servers.ts";
import { readVariables, type VariableRow, valuesOf } from "../api/variables.ts";
import {
  listWorkloads,
  serverOf,
  WORKLOAD_KINDS,
  type Workload,
  type WorkloadKind,
} from "../api/workloads.ts";

type Neighbour = { kind: WorkloadKind; row: Workload };

/** The host of a URL, with its port. */
const URL_HOST = /:\/\/(?:[^/@\s]*@)?([\w.-]+(?::\d+)?)(?![^/\s]*@)/g;
const HOST_VARIABLE = /(HOST|HOSTNAME|ADDR|ADDRESS|ENDPOINT)S?$/i;
/** Docker's names for a container's own server. */
const OWN_SERVER = ["host.docker.internal", "172.17.0.1"];

/** The hosts that a variable names, each with its port if it has one. */
function endpointsIn(variable: VariableRow): string[] {
  return valuesOf(variable).flatMap((value) => {
    const isHost = HOST_VARIABLE.test(variable.key) && /^[\w.-]+(:\d+)?$/.test(value);
    return isHost ? value : [...value.matchAll(URL_HOST)].flatMap(([, host]) => host ?? []);
  });
}

const hostOf = (endpoint: string) => endpoint.replace(/:\d+$/, "");

function aliasesOf(row: Workload): string[] {
  const { custom_internal_name: own } = { ...Object(row.settings) };
  return [...urlsIn(row.custom_network_aliases), ...urlsIn(own)];
}

/** Whether a variable has one of a workload's names on its Docker network. A generated domain has the id too, before a dot. */
function names(variable: VariableRow, row: Workload): boolean {
  const hasId = (value: string) =>
    value
      .split(row.uuid)
      .slice(1)
      .some((rest) => !/^[\w-]*\./.test(rest));
  return (
    valuesOf(variable).some(hasId) ||
    endpointsIn(variable).some((each) => aliasesOf(row).includes(hostOf(each)))
  );
}

function describeFix({ ref }: Context, { kind, row }: Neighbour): string {
  return kind === "database"
    ? `Give ${row.name} a public port that only your servers may reach (coolify.update_database), and set the variable to {{${ref(kind, row.uuid)}#external_db_url}}.`
    : `Set the variable to a domain or a published port of ${row.name}.`;
}

/** Docker's networks end at the server. Refuses a move that would cut a connection, in either direction. */
export async function requireNoLocalTies(
  context: Context,
  app: Workload,
  variables: VariableRow[],
  to: Server,
): Promise<void> {
  const lists = WORKLOAD_KINDS.map(async (kind) =>
    (await listWorkloads(context, kind)).map((row) => ({ kind, row })),
  );
  const others = (await Promise.all(lists)).flat().filter(({ row }) => row.uuid !== app.uuid);
  const on = (server: string | undefined) => others.filter(({ row }) => serverOf(row)?.uuid === server);
  const from = serverOf(app);
  const refuse = (why: string, fix: string) =>
    new Problem("conflict", `On ${to.name}, "${app.name}" would lose ${why} ${fix} Then repeat this call.`);

  const ties = variables.flatMap((variable) =>
    on(from?.uuid).flatMap((each) => (names(variable, each.row) ? { ...each, key: variable.key } : [])),
  );
  if (ties.length > 0) {
    const lost = ties.map(({ row, key }) => `${row.name} (${key})`).join(", ");
    const fixes = new Set(ties.map((tie) => describeFix(context, tie)));
    throw refuse(
      `${lost}, which it reaches by name on the Docker network of ${from?.name}.`,
      [...fixes].join(" "),
    );
  }

  const isLocal = (host: string) =>
    OWN_SERVER.includes(host) || (/^[a-z][\w-]*$/i.test(host) && host !== "localhost");
  const local = variables
    .filter((variable) => endpointsIn(variable).map(hostOf).some(isLocal))
    .filter((variable) => !on(to.uuid).some(({ row }) => names(variable, row)));
  if (local.length > 0) {
    throw refuse(
      `the host in ${listSome(local.map(({ key }) => key))}, a name that only means something on ${from?.name}.`,
      "Set it to an address or a full domain name that both servers reach.",
    );
  }
  await requireNoClients(context, app, others);
}

/** A container's own name changes with each deployment, so others can only rely on a fixed name or a published port. */
async function requireNoClients(context: Context, app: Workload, others: Neighbour[]): Promise<void> {
  const published = publishedBy(context, app);
  const hasFixedName = aliasesOf(app).length > 0 || Object(app.settings).is_consistent_container_name_enabled;
  for (const { kind, row } of others) {
    const isBeside = hasFixedName && serverOf(row)?.uuid === serverOf(app)?.uuid;
    if (kind === "database" || (!isBeside && published.length === 0)) continue;
    if (!context.permits(`coolify.list_${kind}_variables`)) continue;
    const used = (await readVariables(context, kind, row.uuid)).find(
      (variable) =>
        !variable.is_preview &&
        ((isBeside && names(variable, app)) ||
          endpointsIn(variable).some((each) => published.includes(each))),
    );
    if (!used) continue;
    throw new Problem(
      "conflict",
      `"${row.name}" reaches "${app.name}" on its present server, through ${used.key}, and would lose it. Set that variable to a domain of "${app.name}". Then repeat this call.`,
    );
  }
}
