import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { callTo, type OperationArgs } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Resource, ResourceKind } from "../../../provider-api/resource.ts";
import { domainListsOf, domainsOf, publishedBy, wiringOf } from "../api/addresses.ts";
import { misspellingsIn } from "../api/domain-spelling.ts";
import { readPortBindings } from "../api/port-bindings.ts";
import { readProjectLinks } from "../api/project-links.ts";
import { isStale, STALE_STATUS, statusOf } from "../api/status.ts";
import { listTagged } from "../api/tags.ts";
import { readVariables, toVariable } from "../api/variables.ts";
import {
  containersOf,
  engineOf,
  imageOf,
  isBuiltFromGit,
  listWorkloads,
  readWorkload,
  serverOf,
  type Workload,
  type WorkloadKind,
} from "../api/workloads.ts";
import { describeLastDeployment, listHistorySince } from "../deployments/resource.ts";
import { readLatestBuildLog } from "../logs/build.ts";
import { readRuntimeLog } from "../logs/runtime.ts";
import { learnSecretsOfRecord } from "../logs/secrets.ts";
import { relocateApplication } from "../relocation/steps.ts";
import { planRetirement } from "../retirement/plan.ts";
import { rewriteVariables } from "../variables/rewrite.ts";
import { exposeCalls, unexposeCalls } from "./expose.ts";
import { pathsOf } from "./paths.ts";

export function describeWorkload(context: Context, kind: WorkloadKind, row: Workload): Resource {
  const server = serverOf(row);
  const addresses = publishedBy(context, row);
  const misspelt = domainListsOf(row).flatMap(({ urls }) => misspellingsIn(urls).map(({ stored }) => stored));
  return {
    kind,
    id: row.uuid,
    name: row.name,
    status: statusOf(row),
    domains: domainsOf(row),
    addresses,
    labels: row.tags?.length ? Object.fromEntries(row.tags.map((tag) => [tag.name, ""])) : undefined,
    links: server
      ? [{ relation: "server", kind: "coolify_server", id: server.uuid, name: server.name ?? undefined }]
      : [],
    endpoint: addresses[0],
    wiring: {
      ...wiringOf(row),
      ...readPortBindings(row, kind === "service"),
      paths: kind === "database" ? undefined : pathsOf(row),
    },
    details: { ...detailsOf(kind, row), misspelt_domains: misspelt.length > 0 ? misspelt : undefined },
  };
}

function detailsOf(kind: WorkloadKind, row: Workload): JsonObject {
  if (kind === "database") return { engine: engineOf(row), image: row.image, public: Boolean(row.is_public) };
  if (kind === "service") {
    return { containers: containersOf(row).map((container) => `${container.name} ${statusOf(container)}`) };
  }
  return { build_pack: row.build_pack, ...sourceOf(row), ports: row.ports_exposes };
}

function sourceOf(row: Workload): JsonObject {
  const image = imageOf(row);
  if (image) return { image: `${image.name}:${image.tag}` };
  if (!isBuiltFromGit(row)) return {};
  return { repository: row.git_repository?.replace(/\/\/[^/]*@/, "//"), branch: row.git_branch };
}

function workloadKind(kind: WorkloadKind) {
  return {
    kind,
    listens: true,
    operations: {
      list: `coolify.list_${kind}s`,
      read: `coolify.get_${kind}`,
      variables: `coolify.list_${kind}_variables`,
      logs: `coolify.get_${kind}_logs`,
    },
    tagged: async (context, tag) => (await listTagged(context, kind, tag)).map((row) => row.uuid),
    list: async (context) =>
      (await listWorkloads(context, kind)).map((row) => describeWorkload(context, kind, row)),
    async read(context, id) {
      const full = await readWorkload(context, kind, id);
      const resource = describeWorkload(context, kind, full);
      const [projects, caveat, last] = await Promise.all([
        readProjectLinks(context, full.environment_id),
        learnSecretsOfRecord(context, kind, full),
        kind === "application" ? describeLastDeployment(context, full) : undefined,
      ]);
      resource.links.push(...projects);
      if (last?.status) resource.details.last_deployment = last.status;
      if (resource.status?.startsWith("running") && last?.live) resource.details.live = last.live;
      const notes = [isStale(full) && STALE_STATUS, last?.note, caveat];
      return { resource, full, note: notes.filter(Boolean).join(" ") || undefined };
    },
    variables: async (context, id) =>
      (await readVariables(context, kind, id)).map((row) => toVariable(kind, row)),
    async logs(context, id, query) {
      if (query.source !== "build") return readRuntimeLog(context, kind, id, query);
      if (kind === "application") return readLatestBuildLog(context, id);
      throw new Problem("unsupported", `Coolify keeps no build log for a ${kind}. Leave out source.`);
    },
    control: {
      start: (uuid) => callTo(`coolify.start_${kind}`, { uuid }),
      stop: (uuid) => callTo(`coolify.stop_${kind}`, { uuid }),
      restart: (uuid) => callTo(`coolify.restart_${kind}`, { uuid }),
    },
    deploy(uuid, { force, rollbackTo }) {
      if (kind === "application") {
        if (rollbackTo) return callTo("coolify.rollback_application", { uuid, commit: rollbackTo });
        return callTo("coolify.deploy_application", force ? { uuid, force } : { uuid });
      }
      if (!rollbackTo) return callTo(`coolify.deploy_${kind}`, { uuid });
      throw new Problem("unsupported", `Coolify can roll back only applications, not a ${kind}.`);
    },
    deployOrRollBack:
      kind === "application"
        ? (uuid, { force }) =>
            callTo("coolify.deploy_application", { uuid, force, rollback_on_failure: true })
        : undefined,
    env: {
      edit(uuid, { set, unset, preview }) {
        if (preview && kind !== "application") {
          throw new Problem("invalid_arguments", `A ${kind} has no previews. Leave out preview.`);
        }
        const scope: Pick<OperationArgs["coolify.set_application_variables"], "is_preview"> = preview
          ? { is_preview: true }
          : {};
        const removals = unset.map((key) =>
          callTo(`coolify.delete_${kind}_variable`, { uuid, key, ...scope }),
        );
        if (Object.keys(set).length === 0) return removals;
        return [callTo(`coolify.set_${kind}_variables`, { uuid, variables: set, ...scope }), ...removals];
      },
      rewrite: (context, uuid, replacer) => rewriteVariables(context, kind, uuid, replacer),
      // A restart could reuse an image that has the old build-time values in it.
      activate: (uuid) =>
        kind === "application"
          ? callTo("coolify.deploy_application", { uuid, for_variables: true })
          : callTo(`coolify.deploy_${kind}`, { uuid }),
    },
  } satisfies ResourceKind;
}

const application = workloadKind("application");
const database = workloadKind("database");

export const workloadKinds: ResourceKind[] = [
  {
    ...application,
    operations: {
      ...application.operations,
      history: "coolify.list_application_deployments",
      buildLogs: "coolify.get_deployment_logs",
    },
    history: listHistorySince,
    expose: (context, id, wanted) => exposeCalls(context, "application", id, wanted),
    unexpose: (context, id, site) => unexposeCalls(context, "application", id, site),
    relocate: relocateApplication,
    retire: (context, id, options) => planRetirement(context, "application", id, options),
  },
  {
    ...database,
    control: {
      ...database.control,
      backup: (uuid) => callTo("coolify.backup_database", { uuid }),
    },
  },
  {
    ...workloadKind("service"),
    logContainers: ({ details }) =>
      [details.containers ?? []].flat().map((nameAndStatus) => String(nameAndStatus).replace(/ \S*$/, "")),
    expose: (context, id, wanted) => exposeCalls(context, "service", id, wanted),
    unexpose: (context, id, site) => unexposeCalls(context, "service", id, site),
    retire: (context, id, options) => planRetirement(context, "service", id, options),
  },
];
