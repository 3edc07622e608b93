import type { JsonObject } from "../../../core/result.ts";
import { callTo } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Operation } from "../../../provider-api/operation.ts";
import { readProject } from "../api/projects.ts";
import { readServer } from "../api/servers.ts";
import { requireVersion } from "../api/version.ts";
import { serverOf, type Workload } from "../api/workloads.ts";
import { create } from "../builders/create.ts";
import { type ArgsOf, dropEmpty, kindAt, type OperationName } from "../builders/definition.ts";
import { read } from "../builders/read.ts";
import { remove } from "../builders/remove.ts";
import { callRoute, optionalText, records } from "../builders/request.ts";
import { listRows, locateRow, type ResourceType } from "../builders/resource-type.ts";
import { update } from "../builders/update.ts";
import { dangersForReferrers, requireStorable } from "../variables/referrers.ts";
import { SHARED_PATHS } from "../variables/shared-values.ts";
import { environments } from "./projects.ts";

const since = "4.3.0";

type VariableArgs = ArgsOf<OperationName<`${string}_shared_${string}`>>;

interface Level {
  level: keyof typeof SHARED_PATHS;
  /** The owner's name in summaries. */
  whose: string;
  /** Finds the owner's name for plans, and resolves an environment's name to its uuid. */
  find(context: Context, args: VariableArgs): Promise<{ owner: string; address?: VariableArgs }>;
  /** Returns a test for the workloads that can refer to this level's variables. */
  scope(context: Context, args: VariableArgs): Promise<(workload: Workload) => boolean>;
}

async function inEnvironments(context: Context, { uuid, environment_name_or_uuid: only }: VariableArgs) {
  const { environments = [] } = await readProject(context, String(uuid));
  const ids = environments.filter((each) => !only || each.uuid === only).map(({ id }) => id);
  return ({ environment_id }: Workload) => ids.some((id) => id === environment_id);
}

const LEVELS: Level[] = [
  {
    level: "team",
    whose: "the whole team",
    find: async () => ({ owner: "the team" }),
    scope: async () => () => true,
  },
  {
    level: "project",
    scope: inEnvironments,
    whose: "a project",
    find: async (context, { uuid }) => ({
      owner: `project "${(await readProject(context, String(uuid))).name}"`,
    }),
  },
  {
    level: "environment",
    scope: inEnvironments,
    whose: "one environment of a project",
    async find(context, args) {
      const { name } = await readProject(context, String(args.uuid));
      const { row } = await locateRow(context, environments, args);
      return {
        owner: `"${row.name}" of project "${name}"`,
        address: { environment_name_or_uuid: String(row.uuid) },
      };
    },
  },
  {
    level: "server",
    scope:
      async (_, { uuid }) =>
      (workload) =>
        (serverOf(workload)?.uuid ?? uuid) === uuid,
    whose: "a server",
    find: async (context, { uuid }) => ({
      owner: `server "${(await readServer(context, String(uuid))).name}"`,
    }),
  },
];

function variableTypeAt({ level }: Level): ResourceType {
  const path = SHARED_PATHS[level];
  return {
    noun: `shared ${level} variable`,
    param: "env_id",
    key: "id",
    label: "key",
    kind: kindAt(path),
    async list(context, args) {
      const rows = await callRoute(context, { route: `GET ${path}/envs`, since }, args, records);
      for (const row of rows) learnValue(context, row);
      return rows;
    },
    fields: {
      value: { secret: true },
      is_shown_once: {
        danger: ({ before, after }) => Boolean(before) && !after && "The value becomes readable again.",
      },
    },
  };
}

/** Teaches the redactor a variable's value, which its comment may repeat. */
function learnValue({ redactor }: Context, { key, value }: JsonObject): void {
  if (typeof value === "string") redactor.learnVariable(String(key), value);
}

function operationsAt(place: Level): Operation[] {
  const { level, whose, find, scope } = place;
  const path = SHARED_PATHS[level];
  const variables = variableTypeAt(place);
  const noun = `shared_${level}_variable` as const;
  const reference = (key: unknown) => `{{${level}.${key}}}`;
  const dangersOf = async (context: Context, args: VariableArgs, { key, value }: JsonObject) =>
    typeof value === "string"
      ? dangersForReferrers(context, reference(key), value, await scope(context, args))
      : [];
  const shared = {
    keywords: `env vars secret common reuse ${level === "team" ? "global" : ""}`,
    since,
    async resolve(context: Context, args: VariableArgs) {
      // An older version reads `/envs` as the name of an environment, and answers that it does not exist.
      if (level === "project") await requireVersion(context, since, "shared variables");
      learnValue(context, args);
      if (typeof args.value === "string") requireStorable(args.key ?? "", args.value);
      const { owner, address } = await find(context, args);
      return { ...address, owner };
    },
  };
  return [
    read({
      ...shared,
      id: `list_${noun}s`,
      summary: `List the variables shared across ${whose}`,
      keywords: `${shared.keywords} list_shared_env_keys`,
      route: `GET ${path}/envs`,
      fetch: (context, args) => listRows(context, variables, args),
      columns: ["id", "key", "value", "comment", "is_literal", "is_multiline", "is_shown_once"],
    }),
    create(variables, {
      ...shared,
      id: `create_${noun}`,
      summary: `Add a variable shared across ${whose}, which resources use as ${reference("KEY")}`,
      route: `POST ${path}/envs`,
      undoneBy: `delete_${noun}`,
      assess: async (context, args) => ({
        title: `create shared variable ${args.key} in ${args.owner}`,
        dangers: await dangersOf(context, args, args),
      }),
      outcome: (_, { key }) => ({ data: { reference: reference(key) } }),
    }),
    update(variables, {
      ...shared,
      id: `update_${noun}`,
      summary: `Change the value, name or flags of a variable shared across ${whose}`,
      route: `PATCH ${path}/envs/{env_id}`,
      // Coolify decides whether to rebuild from the reference's text, and not from its value.
      afterwards:
        "Containers get the change with their next deploy or restart. A value that a build put into an image stays until a new commit or a deploy with force.",
      async assess(context, row, args, changed) {
        learnValue(context, { ...row, ...args });
        const lost = changed.includes("value") && row.value === undefined;
        return {
          title: `change shared variable ${row.key} in ${args.owner}`,
          dangers: dropEmpty([
            changed.includes("key") &&
              `What refers to ${reference(row.key)} loses the value, and what refers to ${reference(args.key)} gets it.`,
            lost && "Overwrites a value that Coolify hides, so it cannot be put back.",
            ...(changed.includes("value") || changed.includes("key")
              ? await dangersOf(context, args, { ...row, ...args })
              : []),
          ]),
        };
      },
    }),
    remove(variables, {
      ...shared,
      id: `delete_${noun}`,
      summary: `Delete a variable shared across ${whose}`,
      route: `DELETE ${path}/envs/{env_id}`,
      danger: "Every resource that refers to it loses the value with its next deploy.",
      assess: (_, { key }, { owner }) => ({ title: `delete shared variable ${key} in ${owner}` }),
      restore: (row, { uuid, environment_name_or_uuid }) =>
        row.value === undefined
          ? undefined
          : callTo(`coolify.create_${noun}`, {
              ...(uuid && { uuid }),
              ...(environment_name_or_uuid && { environment_name_or_uuid }),
              key: String(row.key),
              value: optionalText(row.value),
              comment: optionalText(row.comment),
              is_literal: Boolean(row.is_literal),
              is_multiline: Boolean(row.is_multiline),
            }),
    }),
  ];
}

export const sharedVariableOperations = LEVELS.flatMap(operationsAt);
