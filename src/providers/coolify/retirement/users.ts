import { toProblem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import { domainsOf, publishedBy } from "../api/addresses.ts";
import { readVariables, type VariableRow, valuesOf } from "../api/variables.ts";
import { listWorkloads, WORKLOAD_KINDS, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { hostPattern } from "../copy/traces.ts";

/** A variable with such a name holds a credential alone, so it cannot lead to a database. */
const HOLDS_NO_ADDRESS = /(KEY|TOKEN|SECRET|SALT|PASSWORD)$/i;

/** All the text of a workload in which it can name a database. */
export interface Settings {
  uuid: string;
  name: string;
  /** Has its commands and its compose file. */
  record: string;
  /** Their values, those of previews included. */
  variables: string;
  /** Why some of that could not be read. */
  gap?: string;
}

export async function readSettings(context: Context, kind: WorkloadKind, row: Workload): Promise<Settings> {
  const own = { uuid: row.uuid, name: row.name, record: JSON.stringify(row), variables: "" };
  const operation = `coolify.list_${kind}_variables` as const;
  if (!context.permits(operation)) return { ...own, gap: `${operation} is not allowed` };
  try {
    const variables = await readVariables(context, kind, row.uuid);
    return { ...own, variables: variables.flatMap(valuesOf).join("\n"), gap: describeHidden(row, variables) };
  } catch (error) {
    return { ...own, gap: `the variables of ${row.name} could not be read (${toProblem(error).reason})` };
  }
}

function describeHidden({ name }: Workload, variables: VariableRow[]): string | undefined {
  const hidden = variables.filter(({ value }) => value === undefined);
  if (hidden.some(({ is_shown_once }) => !is_shown_once))
    return "the token cannot read variables without the ability read:sensitive";
  const [unknown] = hidden.filter(({ key }) => !HOLDS_NO_ADDRESS.test(key));
  return unknown && `Coolify hides ${unknown.key} of ${name}, which is shown once`;
}

/** The settings of the workloads that are `wanted`. That takes a request for each. */
export async function readSettingsOfAll(
  context: Context,
  wanted: (row: Workload) => boolean,
): Promise<Settings[]> {
  const found: Settings[] = [];
  for (const kind of WORKLOAD_KINDS) {
    const operation = `coolify.list_${kind}s` as const;
    if (!context.permits(operation))
      return [{ uuid: "", name: kind, record: "", variables: "", gap: `${operation} is not allowed` }];
    for (const row of (await listWorkloads(context, kind)).filter(wanted))
      found.push(await readSettings(context, kind, row));
  }
  return found;
}

/** Containers reach a database by its uuid, and others by a port that it publishes. */
export function namesDatabase(
  context: Context,
  { record, variables }: Settings,
  database: Workload,
): boolean {
  const addresses = [database.uuid, ...publishedBy(context, database)];
  return addresses.some((address) => record.includes(address) || variables.includes(address));
}

export function namesApplication({ variables }: Settings, application: Workload): boolean {
  return [application.uuid, ...domainsOf(application)].some((host) => hostPattern(host).test(variables));
}
