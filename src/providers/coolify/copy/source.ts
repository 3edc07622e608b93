import { listSome } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { EnvironmentSource, SourceOptions } from "../../../provider-api/environment-copy.ts";
import { domainsOf, publishedBy } from "../api/addresses.ts";
import { readProject } from "../api/projects.ts";
import { engineOf, readWorkload, serverOf } from "../api/workloads.ts";
import { withDomainPorts } from "../applications/domain-ports.ts";
import { record } from "../builders/request.ts";
import { runsComposeFile } from "../storages/timing.ts";
import { chooseEnvironment } from "../workloads/placement.ts";
import { listAll, type Member, readMembers, requirePermitted } from "./members.ts";
import { planCopy } from "./plan.ts";

/** Reads an environment, and refuses what cannot be copied safely. */
export async function readForCopy(
  context: Context,
  uuid: string,
  { environment: wanted, only }: SourceOptions,
): Promise<EnvironmentSource> {
  const project = await readProject(context, uuid);
  const usual = project.environments?.find(({ name }) => name === "production")?.name;
  const environment = chooseEnvironment(project, wanted ?? usual);
  const name = `${project.name}/${environment.name}`;
  const all = await listAll(context);
  const members = await readMembers(context, all, environment.id);
  const copied = only
    ? withDatabases(
        context,
        members,
        only.map((text) => findMember(members, text, name)),
      )
    : members;
  requireCopyable(copied, name);

  const applications = copied.filter(({ kind }) => kind === "application");
  for (const member of applications) {
    requirePermitted(context, "coolify.get_application");
    const row = await withDomainPorts(context, await readWorkload(context, "application", member.row.uuid));
    member.row = { ...record.catch({}).parse(row.settings), ...row };
  }
  return {
    name,
    members: members.map(({ row }) => row.uuid),
    applications: applications.map(({ row }) => ({
      id: row.uuid,
      name: row.name,
      server: String(serverOf(row)?.uuid),
      domains: domainsOf(row),
    })),
    planCopy: (options) =>
      planCopy(context, { project, environment: environment.name, all, members, copied }, options),
  };
}

function findMember(members: Member[], text: string, place: string): Member {
  const [match, other] = members.filter(({ row }) => [row.name, row.uuid, ...domainsOf(row)].includes(text));
  if (match && !other) return match;
  const names = members.map(({ row }) => row.name).join(", ");
  if (match)
    throw new Problem("ambiguous", `Several resources in ${place} match "${text}". Pass a ref in "only".`);
  throw new Problem("not_found", `${place} has no "${text}". It has: ${names}.`);
}

function withDatabases(context: Context, members: Member[], chosen: Member[]): Member[] {
  const text = chosen.flatMap(({ variables }) => variables.map(({ value }) => value)).join("\n");
  const isUsed = ({ kind, row }: Member) =>
    kind === "database" && [row.uuid, ...publishedBy(context, row)].some((address) => text.includes(address));
  return members.filter((member) => chosen.includes(member) || isUsed(member));
}

function requireCopyable(copied: Member[], place: string): void {
  if (copied.length === 0) throw new Problem("not_found", `${place} has no resources to copy.`);
  const namesOf = (members: Member[]) => members.map(({ row }) => row.name);
  const isRefused = ({ kind, row }: Member) =>
    runsComposeFile(kind, row) || (kind === "database" && engineOf(row) === "sqlite");
  const others = namesOf(copied.filter((member) => !isRefused(member)));
  if (others.length < copied.length) {
    throw new Problem(
      "unsupported",
      `${listSome(namesOf(copied.filter(isRefused)))} cannot be copied: a compose file or a shared SQLite file can tie a copy to ` +
        `the original's volumes, ports and secrets.${others.length > 0 ? ' Name the other resources in "only".' : ""}`,
      { data: others.length > 0 ? { only: others } : undefined },
    );
  }
  const twin = copied.find((one, index) =>
    copied.slice(0, index).some(({ kind, row }) => kind === one.kind && row.name === one.row.name),
  );
  if (twin)
    throw new Problem("conflict", `${place} has two resources named "${twin.row.name}". Rename one first.`);
}
