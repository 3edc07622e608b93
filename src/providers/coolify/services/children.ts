import * as z from "zod";
import type { Context } from "../../../catalog/context.ts";
import type { Check } from "../../../catalog/operation.ts";
import { Problem } from "../../../core/problem.ts";
import type { Fields } from "../../../core/result.ts";
import { isStale, STALE_STATUS, stateOf } from "../api/status.ts";
import { assessPortMove, exposureFields, publicPort } from "../databases/fields.ts";
import { action, type SentAction } from "../families/action.ts";
import { type Family, findRow } from "../families/family.ts";
import type { FieldRules } from "../families/fields.ts";
import { read } from "../families/read.ts";
import { call, pathArguments } from "../families/request.ts";
import { update } from "../families/update.ts";
import { servesLog } from "../lifecycle/container.ts";
import { outOfPatience, stillWaiting } from "../lifecycle/watch.ts";
import { MOST_LINES } from "../logs/runtime.ts";
import { learnSecrets } from "../logs/secrets.ts";
import { urlsRule, withScheme } from "../workloads/domains.ts";
import { ownerOf } from "../workloads/family.ts";

const since = "4.2.0";

type Part = "application" | "database";
type Verb = "start" | "stop" | "restart";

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

/** The stored status lags, so Docker is asked first. */
async function isRunning(context: Context, row: Fields, { uuid }: Fields): Promise<boolean> {
  const answer = await servesLog(context, "service", String(uuid), String(row.name));
  return answer ?? stateOf({ status: String(row.status) }) === "running";
}

function control(part: Part, verb: Verb) {
  const { family, path } = familyOf(part);
  const route = `POST ${path}/${verb}`;
  const wanted = verb !== "stop";

  async function runs(context: Context, args: Fields) {
    const row = await findRow(context, family, args);
    return row !== undefined && isRunning(context, row, args);
  }

  /** `memo` says that it ran before and is replaced, so that running proves nothing until it was seen down. */
  async function check(context: Context, sent: SentAction<boolean>): Promise<Check<Fields>> {
    const { name, args, memo: replaced } = sent.state;
    const running = await runs(context, args);
    const now = `The ${name} ${running ? "runs" : "does not run"}`;
    if (running !== wanted) {
      return { ...stillWaiting(context, sent, `${now}.`), receipt: replaced ? { sawDown: true } : undefined };
    }
    if (!replaced || sent.receipt?.sawDown) return { status: "confirmed", message: `${now}.` };
    return {
      status: outOfPatience(context, sent.sentAt) ? "unavailable" : "pending",
      message: `${now}, as it did before. Coolify keeps no record that would prove that it was started anew.`,
    };
  }

  const opposite = `coolify.${wanted ? "stop" : "start"}_service_${part}`;
  return action<boolean>(family, {
    id: `${verb}_service_${part}`,
    route,
    since,
    summary: `${verb.replace(/^./, (letter) => letter.toUpperCase())} one ${part} container of a service, leaving the others alone`,
    keywords: `${verb}_${part} sub child single`,
    async plan(context, row, args) {
      if (isStale(await ownerOf(context, "service", args))) throw new Problem("conflict", STALE_STATUS);
      const running = await isRunning(context, row, args);
      const replaced = running && wanted && Boolean(verb === "restart" || args.force || args.latest);
      return {
        title: `${verb} %${args.latest ? " with the latest image" : ""}`,
        diff: running === wanted ? [] : [{ field: "running", before: running, after: wanted }],
        unchanged: running === wanted && !replaced,
        interrupts: running,
        irreversible: replaced ? "A container that was replaced cannot be brought back." : undefined,
        memo: replaced,
      };
    },
    check,
    undo: {
      calls: ({ state, delivery }) =>
        delivery === "unneeded" ? [] : [{ operation: opposite, args: pathArguments(route, state.args) }],
      drift: async (context, { state }) =>
        (await runs(context, state.args)) === wanted
          ? undefined
          : `It was ${wanted ? "stopped" : "started"} since.`,
    },
  });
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
            .text(reply.logs ?? "")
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
      assess: (_, row, args, changed) =>
        isApplication
          ? { dangers: args.force_domain_override ? ["It may take a domain from another resource."] : [] }
          : assessPortMove(row, args, changed),
      afterwards: "A running container gets the change when it is started anew.",
    }),
    control(part, "start"),
    control(part, "stop"),
    control(part, "restart"),
  ];
}

export const childOperations = [...operationsOf("application"), ...operationsOf("database")];
