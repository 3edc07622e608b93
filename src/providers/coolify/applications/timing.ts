import * as z from "zod";
import type { JsonObject } from "../../../core/result.ts";
import { servicesIn } from "../api/compose-yaml.ts";
import { addressesIn, hasSameHostAndPath, urlsIn } from "../api/domains.ts";
import { isAtLeast, readVersion } from "../api/version.ts";
import { rowsIn } from "../builders/request.ts";
import {
  sameTiming,
  type TableFor,
  type Timing,
  type TimingInput,
  type TimingRule,
} from "../builders/timing.ts";

type Rule = (subject: TimingInput) => Timing | Promise<Timing>;

/** An application's source: its build pack, or `inline` for a Dockerfile that is stored in Coolify. */
function sourceOf({ build_pack, git_repository, dockerfile }: JsonObject): unknown {
  if (build_pack === "dockerimage") return build_pack;
  if (dockerfile || (build_pack === "dockerfile" && git_repository === "coollabsio/coolify")) return "inline";
  // Only an image is created without a build pack.
  return build_pack ?? "dockerimage";
}

const COMPOSE = "dockercompose";
const BUILDERS = ["nixpacks", "railpack"];
const FROM_GIT = [...BUILDERS, "static", "dockerfile", COMPOSE];

const resolve = (rule: TimingRule, subject: TimingInput) =>
  typeof rule === "function" ? rule(subject) : rule;

function onlyFor(sources: string[], never: string, rule: TimingRule = "deployment"): Rule {
  return (subject) => (sources.includes(String(sourceOf(subject.row))) ? resolve(rule, subject) : { never });
}

function notForCompose(rule: TimingRule = "deployment", way = "Set it in the compose file."): Rule {
  const never = `Coolify does not apply it to a compose application. ${way}`;
  return (subject) => (subject.row.build_pack === COMPOSE ? { never } : resolve(rule, subject));
}

/** Applies the rule only while `flag` is on. A flag that Coolify hides counts as on. */
function whileOn(flag: string, rule: TimingRule = "deployment"): Rule {
  return (subject) =>
    subject.row[flag] === undefined || subject.row[flag]
      ? resolve(rule, subject)
      : { until: `${flag} is on` };
}

const fromGit = (rule?: TimingRule) =>
  onlyFor(FROM_GIT, "The application is not built from Git. Create one that is.", rule);
const builderCommand = (rule?: TimingRule) =>
  onlyFor(BUILDERS, "Only Nixpacks and Railpack run it. Put it in the Dockerfile or compose file.", rule);
const forCompose = (rule?: TimingRule) => onlyFor([COMPOSE], "Only a compose application uses it.", rule);
const forStaticSite = onlyFor(
  [...BUILDERS, "static"],
  "Coolify puts its own nginx only into a static build. Configure the web server in the image.",
  (subject) => (subject.row.build_pack === "static" ? "deployment" : whileOn("is_static")(subject)),
);

const routed: Rule = ({ row }) =>
  row.build_pack === COMPOSE && row.is_raw_compose_deployment_enabled
    ? { never: "A raw compose deployment gets no proxy labels from Coolify. Put them in the compose file." }
    : "deployment";

const healthCheck = notForCompose((subject) =>
  subject.row.custom_healthcheck_found
    ? { never: "The Dockerfile's HEALTHCHECK is used instead. Change it there." }
    : whileOn("health_check_enabled")(subject),
);

const composeDomains: Rule = (subject) => {
  const known = Object.keys(servicesIn(subject.stored.docker_compose_raw) ?? {});
  const stray = rowsIn(subject.row.docker_compose_domains).find(
    ({ name, domain }) => domain && known.length > 0 && !known.includes(String(name)),
  );
  return stray
    ? { never: `The compose file has no service "${stray.name}". It has: ${known.join(", ")}.` }
    : routed(subject);
};

const noindex: Rule = (subject) => {
  const { row } = subject;
  const domains = addressesIn(row.domains ?? row.fqdn);
  const stray = addressesIn(row.noindex_domains).find(
    (one) => !domains.some((own) => hasSameHostAndPath(own, one)),
  );
  return stray && row.build_pack !== COMPOSE
    ? { never: `${stray.host} is not among the application's domains. Add it to those too.` }
    : routed(subject);
};

/** Says why the application would ignore this `ports_exposes`, if it would. */
export function whyPortUnused({ ports_exposes, build_pack, is_static }: JsonObject): string | undefined {
  if (ports_exposes === undefined || urlsIn(ports_exposes)[0] === "80") return undefined;
  if (build_pack === COMPOSE)
    return "A compose application takes the port after each domain, as in https://example.com:3000.";
  return is_static || build_pack === "static"
    ? "Coolify serves a static site with nginx on port 80."
    : undefined;
}

const ports: Rule = ({ row }) => {
  const never = whyPortUnused(row);
  return never ? { never } : "deployment";
};

const serverSettings = z.object({ server: z.object({ settings: z.record(z.string(), z.unknown()) }) });

const logDrain: Rule = ({ row }) => {
  const settings = Object.entries(serverSettings.safeParse(row.destination).data?.server.settings ?? {});
  const drains = settings.filter(([name]) => /^is_logdrain_\w+_enabled$/.test(name));
  return drains.length > 0 && !drains.some(([, on]) => on)
    ? { until: "its server has a log drain" }
    : "deployment";
};

/** The fields behind the proxy labels take effect with a deployment only because `planLabelUpdate` rewrites the labels. */
export const applicationTiming: TableFor<
  "PATCH /applications/{uuid}",
  "instant_deploy" | "force_domain_override"
> = {
  ...sameTiming(
    "now",
    "name",
    "description",
    "stop_grace_period",
    "docker_images_to_keep",
    "max_restart_count",
  ),
  ...sameTiming(
    "now",
    "is_preview_deployments_enabled",
    "is_pr_deployments_public_enabled",
    "preview_url_template",
  ),
  ...sameTiming("now", "is_auto_deploy_enabled", "watch_paths", "manual_webhook_secret_github"),
  ...sameTiming(
    "now",
    "manual_webhook_secret_gitlab",
    "manual_webhook_secret_bitbucket",
    "manual_webhook_secret_gitea",
  ),

  github_app_uuid: async ({ context }) =>
    isAtLeast(await readVersion(context), "4.5.0")
      ? "deployment"
      : { never: "Coolify's API changes it only from 4.5.0. Change the source in its web interface." },
  build_pack: ({ row }) =>
    row.git_repository === "coollabsio/coolify"
      ? { never: "The application has no repository to build. Create one from Git." }
      : "deployment",
  ...sameTiming(fromGit(), "git_repository", "git_branch", "git_commit_sha", "base_directory"),
  ...sameTiming(fromGit(), "is_git_submodules_enabled", "is_git_lfs_enabled", "is_git_shallow_clone_enabled"),
  ...sameTiming(builderCommand(), "install_command", "build_command"),
  start_command: builderCommand("rebuild"),
  is_static: (subject) =>
    subject.row.is_static
      ? onlyFor(
          [...BUILDERS, "static"],
          "It would only set port 80 here. Serve the files from the image.",
        )(subject)
      : "deployment",
  ...sameTiming(forStaticSite, "is_spa", "publish_directory", "custom_nginx_configuration"),
  dockerfile_location: onlyFor(["dockerfile"], "It needs the build_pack dockerfile, and a repository."),
  dockerfile_target_build: onlyFor(["dockerfile", "inline"], "It needs the build_pack dockerfile."),
  ...sameTiming(forCompose(), "docker_compose_location", "is_raw_compose_deployment_enabled"),
  ...sameTiming(forCompose(), "docker_compose_custom_start_command", "docker_compose_custom_build_command"),
  connect_to_docker_network: ({ row }) => (row.build_pack === COMPOSE ? "deployment" : "now"),
  ...sameTiming("deployment", "docker_registry_image_name", "docker_registry_image_tag", "use_build_server"),
  ...sameTiming("deployment", "use_build_secrets", "disable_build_cache", "inject_build_args_to_dockerfile"),
  ...sameTiming(
    "deployment",
    "include_source_commit_in_build",
    "is_env_sorting_enabled",
    "is_preserve_repository_enabled",
  ),
  ...sameTiming("deployment", "pre_deployment_command", "pre_deployment_command_container"),
  ...sameTiming("deployment", "post_deployment_command", "post_deployment_command_container"),
  ...sameTiming("deployment", "is_consistent_container_name_enabled", "is_container_label_escape_enabled"),
  is_log_drain_enabled: logDrain,

  ports_exposes: ports,
  ...sameTiming(notForCompose("deployment", "Use docker_compose_domains."), "domains", "redirect"),
  docker_compose_domains: forCompose(composeDomains),
  noindex_domains: noindex,
  ...sameTiming(routed, "is_force_https_enabled", "is_gzip_enabled", "is_stripprefix_enabled"),
  ...sameTiming(notForCompose(), "custom_labels", "is_http_basic_auth_enabled"),
  ...sameTiming(
    notForCompose(whileOn("is_http_basic_auth_enabled")),
    "http_basic_auth_username",
    "http_basic_auth_password",
  ),

  ...sameTiming(
    notForCompose(),
    "ports_mappings",
    "custom_docker_run_options",
    "is_gpu_enabled",
    "health_check_enabled",
  ),
  custom_internal_name: notForCompose(({ row }) =>
    row.is_consistent_container_name_enabled
      ? { until: "is_consistent_container_name_enabled is off" }
      : "deployment",
  ),
  ...sameTiming(
    notForCompose(whileOn("is_gpu_enabled")),
    "gpu_driver",
    "gpu_count",
    "gpu_device_ids",
    "gpu_options",
  ),
  ...sameTiming(notForCompose(), "limits_memory", "limits_memory_swap", "limits_memory_swappiness"),
  ...sameTiming(
    notForCompose(),
    "limits_memory_reservation",
    "limits_cpus",
    "limits_cpuset",
    "limits_cpu_shares",
  ),

  ...sameTiming(healthCheck, "health_check_path", "health_check_port", "health_check_host"),
  ...sameTiming(healthCheck, "health_check_method", "health_check_scheme", "health_check_timeout"),
  // A deployment also uses these three when it waits for a Dockerfile's own HEALTHCHECK.
  ...sameTiming(
    notForCompose(),
    "health_check_interval",
    "health_check_retries",
    "health_check_start_period",
  ),
  ...sameTiming(
    ({ row, field }) =>
      field === "health_check_return_code" && row[field] === 200
        ? "now"
        : {
            never:
              "Coolify's check passes on any status below 400, and reads no text. Use a HEALTHCHECK in the Dockerfile.",
          },
    "health_check_return_code",
    "health_check_response_text",
  ),
};
