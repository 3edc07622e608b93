import * as z from "zod";
import { withScheme } from "../api/domains.ts";
import { dropEmpty } from "../builders/definition.ts";
import type { FieldRules } from "../builders/fields.ts";
import { read } from "../builders/read.ts";
import { callRoute } from "../builders/request.ts";
import { update } from "../builders/update.ts";
import { dangersOfPortChange, exposureFields, publicPort } from "../databases/fields.ts";
import { MAX_LINES } from "../logs/runtime.ts";
import { learnSecrets } from "../logs/secrets.ts";
import { readOwner, urlsRule } from "../workloads/resource-type.ts";
import { CONTAINER_ROUTES, type ContainerKind, controlOperations } from "./container-control.ts";
import { refuseLeftover, warningOfImage } from "./leftovers.ts";
import { serviceApplicationTiming, serviceDatabaseTiming } from "./timing.ts";

const since = "4.2.0";

const FIELDS: Record<ContainerKind, FieldRules> = {
  application: {
    url: urlsRule,
    noindex_domains: { normalize: (domains) => String(domains) },
    image: { danger: "Another image gets the container's variables and volumes." },
  },
  database: exposureFields,
};

function containerTypeOf(kind: ContainerKind) {
  const { param, path } = CONTAINER_ROUTES[kind];
  const list = `GET /services/{uuid}/${kind}s` as const;
  const get = `GET ${path}` as const;
  return { noun: `service ${kind}`, kind: "service", param, since, list, get, fields: FIELDS[kind] };
}

function operationsOf(kind: ContainerKind) {
  const resourceType = containerTypeOf(kind);
  const { path } = CONTAINER_ROUTES[kind];
  const logs = { route: `GET ${path}/logs`, since } as const;
  const isApplication = kind === "application";
  return [
    read({
      id: `list_service_${kind}s`,
      route: resourceType.list,
      since,
      summary: `List the ${kind} containers inside a service`,
      keywords: "list_containers sub children compose",
      columns: ["uuid", "name", "image", "status", "fqdn", "is_public", "public_port"],
    }),
    read({
      id: `get_service_${kind}`,
      route: resourceType.get,
      resourceType,
      summary: `Get one ${kind} container of a service`,
      keywords: "sub child show",
    }),
    read({
      ...logs,
      id: `get_service_${kind}_logs`,
      resourceType,
      summary: `Get the latest output of one ${kind} container of a service`,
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
      id: `update_service_${kind}`,
      route: `PATCH ${path}`,
      since,
      summary: `Change the ${isApplication ? "domain" : "public port"}, image or flags of one ${kind} container of a service`,
      keywords: `update_${kind} edit sub child ${isApplication ? "url" : "expose"}`,
      resolve: (_, { url }) => ({ url: withScheme(url) }),
      also: (row, args) => publicPort(args, row),
      async assess(context, row, args, changed) {
        refuseLeftover(await readOwner(context, "service", args), row, args);
        const dangers = isApplication
          ? dropEmpty([args.force_domain_override && "It may take a domain from another resource."])
          : dangersOfPortChange(row, args, changed);
        return { dangers, warnings: warningOfImage(row, args.image) };
      },
      timing: isApplication ? serviceApplicationTiming : serviceDatabaseTiming,
    }),
    ...controlOperations(kind, resourceType),
  ];
}

export const containerOperations = [...operationsOf("application"), ...operationsOf("database")];
