import { Problem } from "../../../core/problem.ts";
import type { JsonObject } from "../../../core/result.ts";
import { type Call, dynamicCall } from "../../../provider-api/call.ts";
import type { Context } from "../../../provider-api/context.ts";
import { imageOf, isBuiltFromGit, type Workload } from "../api/workloads.ts";
import { callRoute, type RouteKey, records } from "../builders/request.ts";

// The settings that a copy gets, each with Coolify's default. Only others are sent, as old versions refuse some of them.

const unset = (names: string) => Object.fromEntries(names.split(/\s+/).map((name) => [name, null]));

const LIMITS = {
  limits_memory: "0",
  limits_memory_swap: "0",
  limits_memory_reservation: "0",
  limits_cpus: "0",
};

const RUNTIME = {
  ...LIMITS,
  ...unset(`ports_exposes health_check_enabled health_check_port health_check_response_text
    pre_deployment_command post_deployment_command`),
  health_check_path: "/",
  health_check_method: "GET",
  health_check_scheme: "http",
  health_check_return_code: 200,
  health_check_interval: 5,
  health_check_timeout: 5,
  health_check_retries: 10,
  health_check_start_period: 5,
  is_force_https_enabled: true,
  is_stripprefix_enabled: true,
  is_gzip_enabled: true,
  is_consistent_container_name_enabled: false,
};

const BUILD = {
  ...unset("install_command build_command start_command publish_directory dockerfile_location"),
  base_directory: "/",
  is_static: false,
  is_spa: false,
  use_build_secrets: false,
  is_git_submodules_enabled: true,
  is_git_lfs_enabled: true,
};

const DATABASE = {
  ...LIMITS,
  ...unset(`postgres_user postgres_db postgres_initdb_args mysql_user mysql_database mariadb_user mariadb_database
    mongo_initdb_root_username clickhouse_admin_user`),
};

/** Settings that would share something with the original, or that no create takes. */
const LEFT_BEHIND =
  /^(ports_mappings|custom_docker_run_options|custom_nginx_configuration|dockerfile_target_build|health_check_command|is_public|init_scripts|\w+_conf)$/;

/** `row` has an application's flags at its top level. */
export function copiedSettings(kind: string, row: JsonObject & Workload): JsonObject {
  const own = isBuiltFromGit(row) ? BUILD : { dockerfile: null };
  const defaults = kind === "database" ? DATABASE : { ...RUNTIME, ...own };
  return Object.fromEntries(
    Object.entries(defaults).flatMap(([name, usual]) =>
      (row[name] ?? "") === "" || row[name] === usual ? [] : [[name, row[name]]],
    ),
  );
}

export function settingsLeftBehind(row: JsonObject): string[] {
  return Object.keys(row).filter((name) => LEFT_BEHIND.test(name) && row[name]);
}

/** The create for an application's source, with the arguments that name that source. */
export async function sourceCall(context: Context, row: Workload, branch: string | undefined): Promise<Call> {
  const image = imageOf(row);
  if (image) {
    const args = { docker_registry_image_name: image.name, docker_registry_image_tag: image.tag };
    return dynamicCall("coolify.create_dockerimage_application", args);
  }
  if (!isBuiltFromGit(row)) return dynamicCall("coolify.create_dockerfile_application", {});

  const repository = String(row.git_repository);
  const isPinned = !branch && row.git_commit_sha && row.git_commit_sha !== "HEAD";
  const git = {
    git_repository: repository,
    git_branch: branch ?? row.git_branch,
    build_pack: row.build_pack,
    ...(isPinned && { git_commit_sha: row.git_commit_sha }),
    ...(row.is_auto_deploy_enabled !== undefined && { is_auto_deploy_enabled: false }),
  };
  if (typeof row.private_key_id === "number") {
    const private_key_uuid = await uuidOf(context, "GET /security/keys", row.private_key_id, row);
    return dynamicCall("coolify.create_private_deploy_key_application", { ...git, private_key_uuid });
  }
  // The source 0 is public GitHub.
  if (row.source_id) {
    if (!String(row.source_type).endsWith("GithubApp")) throw unknownSource(row);
    const github_app_uuid = await uuidOf(context, "GET /github-apps", row.source_id, row);
    return dynamicCall("coolify.create_private_github_app_application", { ...git, github_app_uuid });
  }
  const url = repository.includes(":") ? repository : `https://github.com/${repository}`;
  return dynamicCall("coolify.create_public_application", { ...git, git_repository: url });
}

async function uuidOf(context: Context, route: RouteKey, id: unknown, row: Workload): Promise<unknown> {
  const found = (await callRoute(context, { route }, {}, records)).find((each) => each.id === id);
  if (!found) throw unknownSource(row);
  return found.uuid;
}

function unknownSource({ name }: Workload): Problem {
  return new Problem(
    "unsupported",
    `Coolify's API cannot create an application with the Git source of "${name}". Name the other resources in "only".`,
  );
}
