import * as z from "zod";
import { isJsonObject, type JsonObject } from "../../core/result.ts";

const APPLICATION =
  "uuid name fqdn status git_repository git_branch git_commit_sha build_pack environment_id updated_at";
const DETAIL = "docker_compose_location health_check_path ports_exposes limits_memory limits_cpus";

export interface Projection {
  /** The schema that a row from Coolify must pass. */
  row: z.ZodType<JsonObject>;
  /** The schema of the fields that the contract shows. */
  shown: z.ZodType;
  of(row: JsonObject): JsonObject;
}

/** The first name is the row's id. `derive` adds fields that Coolify stores elsewhere in the row, or not at all. */
function projection(names: string, derive?: (row: JsonObject) => JsonObject): Projection {
  const [key = "", ...others] = names.split(/\s+/);
  const optional = Object.fromEntries(others.map((name) => [name, z.unknown().optional()]));
  return {
    row: z.looseObject({ [key]: z.string() }),
    shown: z.strictObject({ [key]: z.string(), ...optional }),
    of(row) {
      const whole = { ...row, ...derive?.(row) };
      // Copy only plain values, so that no nested data can leak under a listed name.
      const plain = [key, ...others].filter((name) => /string|number|boolean/.test(typeof whole[name]));
      return Object.fromEntries(plain.map((name) => [name, whole[name]]));
    },
  };
}

export const application = projection(APPLICATION);
export const applicationDetail = projection(`${APPLICATION} ${DETAIL}`);
export const resource = (type: string) => projection("uuid name status type", () => ({ type }));
export const project = projection("uuid name description");

export const server = projection("uuid name description ip port proxy_type unreachable_count", (row) => ({
  proxy_type: row.proxy_type ?? (isJsonObject(row.proxy) ? row.proxy.type : undefined),
}));

export const deployment = projection(
  `deployment_uuid application_id application_name status commit commit_message created_at updated_at
   server_name deployment_url is_api restart_only rollback`,
);

export const variable = projection(
  `uuid key is_preview is_literal is_multiline is_shown_once is_buildtime is_runtime comment
   value_state value`,
);
