import * as z from "zod";
import { assessPortMove, exposureFields, publicPort } from "../databases/fields.ts";
import type { Assessment } from "../families/definition.ts";
import type { Family } from "../families/family.ts";
import type { FieldRules } from "../families/fields.ts";
import { read } from "../families/read.ts";
import { call } from "../families/request.ts";
import { update } from "../families/update.ts";
import { MOST_LINES } from "../logs/runtime.ts";
import { learnSecrets } from "../logs/secrets.ts";
import { urlsRule, withScheme } from "../workloads/domains.ts";
import { ownerOf } from "../workloads/family.ts";
import { controlOperations } from "./child-control.ts";
import { refuseLeftover, warningOfImage } from "./leftovers.ts";
import { serviceApplicationTiming, serviceDatabaseTiming } from "./timing.ts";

const since = "4.2.0";

type Part = "application" | "database";

const FIELDS: Record<Part, FieldRules> = {
  application: {
    url: urlsRule,
    noindex_domains: { form: (domains) => String(domains) },
    image: { danger: "Another image gets the container's variables and volumes." },
  },
  database: exposureFields,
};

function familyOf(part: Part) {
  const param = part === "application" ? "app_uuid" : "database_uuid";
  const list = `GET /services/{uuid}/${part}s`;
  const get = `${list}/{${param}}`;
  const family = { noun: `service ${part}`, kind: "service", param, since, list, get, fields: FIELDS[part] };
  return { family: family satisfies Family, path: get.replace("GET ", "") };
}

function operationsOf(part: Part) {
  const { family, path } = familyOf(part);
  const logs = { route: `GET ${path}/logs`, since };
  const isApplication = part === "application";
  return [
    read({
      id: `list_service_${part}s`,
      route: family.list,
      since,
      summary: `List the ${part} containers inside a service`,
      keywords: "list_containers sub children compose",
      columns: ["uuid", "name", "image", "status", "fqdn", "is_public", "public_port"],
    }),
    read({
      id: `get_service_${part}`,
      route: family.get,
      family,
      summary: `Get one ${part} container of a service`,
      keywords: "sub child show",
    }),
    read({
      ...logs,
      id: `get_service_${part}_logs`,
      family,
      summary: `Get the latest output of one ${part} container of a service`,
      keywords: "sub child stdout tail",
      untrusted: true,
      args: { set: { lines: z.int().min(1).max(MOST_LINES).optional() } },
      async fetch(context, args) {
        const reply = await call(context, logs, args, z.object({ logs: z.string().nullable() }));
        const note = await learnSecrets(context, "service", await ownerOf(context, "service", args));
        return {
          lines: context.redactor
            .output(reply.logs ?? "")
            .trimEnd()
            .split("\n"),
          note,
        };
      },
    }),
    update(family, {
      id: `update_service_${part}`,
      route: `PATCH ${path}`,
      since,
      summary: `Change the ${isApplication ? "domain" : "public port"}, image or flags of one ${part} container of a service`,
      keywords: `update_${part} edit sub child ${isApplication ? "url" : "expose"}`,
      resolve: (_, { url }) => ({ url: withScheme(url) }),
      also: (row, args) => publicPort(args, row),
      async assess(context, row, args, changed) {
        refuseLeftover(await ownerOf(context, "service", args), row, args);
        const own: Assessment = isApplication
          ? { dangers: args.force_domain_override ? ["It may take a domain from another resource."] : [] }
          : assessPortMove(row, args, changed);
        return { ...own, warnings: [...(own.warnings ?? []), ...warningOfImage(row, args.image)] };
      },
      timing: isApplication ? serviceApplicationTiming : serviceDatabaseTiming,
    }),
    ...controlOperations(part, family, path),
  ];
}

export const childOperations = [...operationsOf("application"), ...operationsOf("database")];
