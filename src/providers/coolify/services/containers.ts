import * as z from "zod";
import { withScheme } from "../api/domains.ts";
import type { PlanExtras } from "../builders/definition.ts";
import type { FieldRules } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { callRoute } from "../builders/request.ts";
import type { ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { assessPortMove, exposureFields, publicPort } from "../databases/fields.ts";
import { MAX_LINES } from "../logs/runtime.ts";
import { learnSecrets } from "../logs/secrets.ts";
import { readOwner, urlsRule } from "../workloads/resource-type.ts";
import { controlOperations } from "./container-control.ts";
import { refuseLeftover, warningOfImage } from "./leftovers.ts";
import { serviceApplicationTiming, serviceDatabaseTiming } from "./timing.ts";

const since = "4.2.0";

type ContainerKind = "application" | "database";

const FIELDS: Record<ContainerKind, FieldRules> = {
  application: {
    url: urlsRule,
    noindex_domains: { form: (domains) => String(domains) },
    image: { danger: "Another image gets the container's variables and volumes." },
  },
  database: exposureFields,
};

function containerTypeOf(part: ContainerKind) {
  const param = part === "application" ? "app_uuid" : "database_uuid";
  const list = `GET /services/{uuid}/${part}s`;
  const get = `${list}/{${param}}`;
  const resourceType = {
    noun: `service ${part}`,
    kind: "service",
    param,
    since,
    list,
    get,
    fields: FIELDS[part],
  };
  return { resourceType: resourceType satisfies ResourceType, path: get.replace("GET ", "") };
}

function operationsOf(part: ContainerKind) {
  const { resourceType, path } = containerTypeOf(part);
  const logs = { route: `GET ${path}/logs`, since };
  const isApplication = part === "application";
  return [
    read({
      id: `list_service_${part}s`,
      route: resourceType.list,
      since,
      summary: `List the ${part} containers inside a service`,
      keywords: "list_containers sub children compose",
      columns: ["uuid", "name", "image", "status", "fqdn", "is_public", "public_port"],
    }),
    read({
      id: `get_service_${part}`,
      route: resourceType.get,
      resourceType,
      summary: `Get one ${part} container of a service`,
      keywords: "sub child show",
    }),
    read({
      ...logs,
      id: `get_service_${part}_logs`,
      resourceType,
      summary: `Get the latest output of one ${part} container of a service`,
      keywords: "sub child stdout tail",
      untrusted: true,
      args: { set: { lines: z.int().min(1).max(MAX_LINES).optional() } },
      async fetch(context, args) {
        const reply = await callRoute(context, logs, args, z.object({ logs: z.string().nullable() }));
        const note = await learnSecrets(context, "service", await readOwner(context, "service", args));
        return {
          lines: context.redactor
            .output(reply.logs ?? "")
            .trimEnd()
            .split("\n"),
          note,
        };
      },
    }),
    update(resourceType, {
      id: `update_service_${part}`,
      route: `PATCH ${path}`,
      since,
      summary: `Change the ${isApplication ? "domain" : "public port"}, image or flags of one ${part} container of a service`,
      keywords: `update_${part} edit sub child ${isApplication ? "url" : "expose"}`,
      resolve: (_, { url }) => ({ url: withScheme(url) }),
      also: (row, args) => publicPort(args, row),
      async assess(context, row, args, changed) {
        refuseLeftover(await readOwner(context, "service", args), row, args);
        const own: PlanExtras = isApplication
          ? { dangers: args.force_domain_override ? ["It may take a domain from another resource."] : [] }
          : assessPortMove(row, args, changed);
        return { ...own, warnings: [...(own.warnings ?? []), ...warningOfImage(row, args.image)] };
      },
      timing: isApplication ? serviceApplicationTiming : serviceDatabaseTiming,
    }),
    ...controlOperations(part, resourceType, path),
  ];
}

export const containerOperations = [...operationsOf("application"), ...operationsOf("database")];
