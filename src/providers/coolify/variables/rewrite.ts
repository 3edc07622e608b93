import { ProviderProblem } from "../../../core/problem.ts";
import { valueOrProblem } from "../../../core/tolerate.ts";
import { dynamicCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Replacer, Rewrite } from "../../../provider-api/rewrite.ts";
import { sharedReferencesIn } from "../api/variable-format/references.ts";
import { readVariables, storedValue, type VariableRow, valuesOf } from "../api/variables.ts";
import { readWorkload, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { callRoute, records } from "../builders/request.ts";
import { labelOf, restoreCalls } from "./edits.ts";
import { SHARED_PATHS, sourceOf } from "./shared-values.ts";

/** The fields of a record whose text reaches a container. */
const TEXT_FIELDS = [
  "docker_compose_raw",
  "dockerfile",
  "start_command",
  "pre_deployment_command",
  "post_deployment_command",
  "custom_docker_run_options",
];

type Replace = ReturnType<Replacer>;

function referencesOf({ value }: VariableRow): string[] {
  return sharedReferencesIn(value ?? "");
}

/** Rewrites the shared variables that these rows refer to. Keyed by reference. */
async function rewriteShared(context: Context, workload: Workload, rows: VariableRow[], replace: Replace) {
  const rewritten = new Map<string, Rewrite["shared"][number]>();
  for (const [level, path] of Object.entries(SHARED_PATHS)) {
    const wanted = rows.flatMap(referencesOf).filter((reference) => reference.startsWith(`{{${level}.`));
    const source = wanted.length > 0 && (await sourceOf(context, workload, level));
    if (!source) continue;
    const shared = await valueOrProblem(
      callRoute(context, { route: `GET ${path}/envs` }, source.address, records),
    );
    // Before 4.3 there is no route for shared variables.
    if (shared instanceof ProviderProblem && shared.reason !== "not_found") throw shared;
    for (const { id, key, value } of shared instanceof ProviderProblem ? [] : shared) {
      const reference = `{{${level}.${key}}}`;
      if (!wanted.includes(reference) || typeof value !== "string") continue;
      // A shared variable's own name may not say what it is for.
      const names = [
        key,
        ...rows.filter((row) => referencesOf(row).includes(reference)).map((row) => row.key),
      ];
      const text = replace(names.join(" "), value);
      if (text === value) continue;
      const args = { ...source.address, env_id: String(id), value: text };
      const call = dynamicCall(`coolify.update_shared_${level}_variable`, args);
      rewritten.set(reference, { name: `${reference} of ${source.owner}`, call });
    }
  }
  return rewritten;
}

/** Works on the stored text, so that flags, escapes and references to other variables stay as they are. */
export async function rewriteVariables(
  context: Context,
  kind: WorkloadKind,
  uuid: string,
  replacer: Replacer,
): Promise<Rewrite> {
  const [workload, rows] = await Promise.all([
    readWorkload(context, kind, uuid),
    readVariables(context, kind, uuid),
  ]);
  const replace = replacer(rows.flatMap(valuesOf));
  const changes = (name: string, text: string) => replace(name, text) !== text;

  const own = rows.filter((row) => changes(row.key, storedValue(row) ?? ""));
  const holding = rows.filter((row) => valuesOf(row).some((value) => changes(row.key, value)));
  const shared = await rewriteShared(context, workload, holding, replace);
  const rewritten = [...own, ...holding.filter((row) => referencesOf(row).some((each) => shared.has(each)))];
  return {
    calls: restoreCalls(
      kind,
      uuid,
      own.map((row) => ({ ...row, value: replace(row.key, row.value ?? "") })),
    ),
    shared: [...shared.values()],
    needsActivation: rewritten.some((row) => !row.is_preview),
    fixed: [
      ...holding.filter((row) => !rewritten.includes(row)).map(labelOf),
      ...TEXT_FIELDS.filter((field) => changes(field, String(workload[field] ?? ""))),
    ],
    hidden: rows.filter((row) => storedValue(row) === undefined && !row.is_preview).map(({ key }) => key),
  };
}
