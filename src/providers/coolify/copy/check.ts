import * as z from "zod";
import { listSome } from "../../../core/collections.ts";
import { Problem } from "../../../core/problem.ts";
import { toTable } from "../../../core/result.ts";
import type { Context } from "../../../provider-api/context.ts";
import { defineWrite } from "../../../provider-api/operation.ts";
import { domainsOf, urlsOf } from "../api/addresses.ts";
import { idArgument } from "../api/ids.ts";
import { readProject } from "../api/projects.ts";
import { listRows } from "../builders/resource-type.ts";
import { storageType } from "../storages/resource-type.ts";
import { chooseEnvironment } from "../workloads/placement.ts";
import { listAll, type Member, readMembers, requirePermitted } from "./members.ts";
import { findTrace, tracesOf } from "./traces.ts";

/** The fields of a record that can lead to another workload, or that hold a secret. */
const TELLING_FIELD = /_(command|conf|password)$|^(dockerfile|docker_compose_raw|custom_docker_run_options)$/;

/** The check tells whether a variable holds a name that the caller chose, so that must not be any text. */
export const DOMAIN = /^(?:\*\.)?(?:[a-z\d-]+\.)+[a-z]{2,}$/;

const ARGS = z.strictObject({
  uuid: idArgument("project"),
  environment: z.string().min(1).describe("The copy"),
  original: z.string().min(1),
  domains: z
    .array(z.string().regex(DOMAIN, "Give a domain, such as shop.example.com"))
    .optional()
    .describe("Further domains of the original"),
  except: z.array(z.string()).optional().describe("Variables to pass over, as application/NAME"),
});

/** It only reads. It is a write so that it can be a step of a change, and stop the steps after it. */
export const checkEnvironmentCopy = defineWrite({
  id: "coolify.check_environment_copy",
  summary: "Check that an environment holds no id, domain, password or secret of another",
  keywords: "isolated leak",
  method: "GET",
  path: "/projects/{uuid}/{environment}",
  effect: "write",
  args: ARGS,
  stored: { state: z.object({ copy: z.number(), original: z.number() }), receipt: z.null() },
  async prepare(context, { uuid, environment, original }) {
    const project = await readProject(context, uuid);
    const state = {
      copy: chooseEnvironment(project, environment).id,
      original: chooseEnvironment(project, original).id,
    };
    if (state.copy === state.original)
      throw new Problem("invalid_arguments", "Name two different environments.");
    return {
      title: `check that nothing in ${environment} leads to ${original}`,
      target: context.ref("project", uuid),
      diff: [],
      unchanged: true,
      state,
    };
  },
  send: async () => null,
  async check(context, { args, state }) {
    const all = await listAll(context);
    const copies = await readMembers(context, all, state.copy);
    const originals = await readMembers(context, all, state.original);
    const outsiders = all.filter(
      ({ row }) => ![state.copy, state.original].includes(row.environment_id ?? -1),
    );
    const traces = tracesOf(context, originals, outsiders, args.domains ?? []);
    const taken = originals.flatMap(({ row }) => domainsOf(row));
    const own = copies.flatMap(({ row }) => domainsOf(row)).filter((domain) => !taken.includes(domain));

    const found = new Set<string>();
    for (const copy of copies) {
      for (const [name, value] of await textsOf(context, copy)) {
        const place = `${copy.row.name}/${name}`;
        const trace = !args.except?.includes(place) && findTrace(traces, `${name}=${value}`, own);
        if (trace) found.add(`${place} holds ${trace}`);
      }
    }
    if (found.size > 0)
      return { status: "mismatch", message: `${listSome([...found], 10)}. Change that first.` };
    const rows = copies.map(({ kind, row }) => ({
      ref: context.ref(kind, row.uuid),
      name: row.name,
      urls: urlsOf(row),
    }));
    return {
      status: "confirmed",
      message: `No variable, command or mount in ${args.environment} holds an id, a domain or a secret of ${args.original}.`,
      data: { resources: toTable(rows) },
    };
  },
});

async function textsOf(
  context: Context,
  { kind, row, variables }: Member,
): Promise<[name: string, value: unknown][]> {
  requirePermitted(context, `coolify.list_${kind}_storages`);
  const storages = await listRows(context, storageType(kind), { uuid: row.uuid });
  return [
    ["domains", domainsOf(row).join()],
    ...Object.entries(row).filter(([name, value]) => value && TELLING_FIELD.test(name)),
    ...variables.map((variable): [string, unknown] => [variable.row.key, variable.value ?? ""]),
    ...storages.map(({ mount_path, name, host_path, content }): [string, unknown] => [
      `the mount at ${mount_path}`,
      [name, host_path, content].join("\n"),
    ]),
  ];
}
