import * as z from "zod";
import { dangerousServiceOn } from "../../../catalog/dangerous-ports.ts";
import type { Fields } from "../../../core/result.ts";
import { idArgument } from "../api/ids.ts";

const text = z.string().optional();
const flag = z.boolean().optional();

/** What every new application takes. */
export const commonSettings = z.strictObject({
  name: z.string().trim().min(1),
  project_uuid: idArgument("project"),
  server_uuid: idArgument("coolify_server"),
  environment_name: text.describe("Or its uuid. Needed only if the project has several"),
  destination_uuid: text.describe("Needed only if the server has several"),
  description: text,
  domains: text.describe("Comma-separated; https unless a scheme is given"),
  autogenerate_domain: flag.describe("Without domains, Coolify makes up a public one unless this is false"),
  force_domain_override: flag,
  ports_mappings: text.describe("Comma-separated host:container ports"),
  health_check_enabled: flag,
  health_check_path: text,
  limits_memory: text,
  limits_cpus: text,
  is_http_basic_auth_enabled: flag,
  http_basic_auth_username: text,
  http_basic_auth_password: z.string().meta({ secret: true }).optional(),
  custom_labels: text.describe("Plain text"),
  custom_docker_run_options: text,
  pre_deployment_command: text,
  post_deployment_command: text,
});
export type CommonSettings = z.infer<typeof commonSettings> & Fields;

const portsExposes = z.string().describe("Comma-separated ports on which it listens");

export const repositorySettings = commonSettings.extend({
  git_repository: z.string().min(1).describe("URL"),
  git_branch: z.string().min(1),
  build_pack: z.enum(["nixpacks", "railpack", "static", "dockerfile", "dockercompose"]),
  ports_exposes: portsExposes.optional(),
  git_commit_sha: text,
  base_directory: text,
  publish_directory: text,
  dockerfile_location: text,
  docker_compose_location: text,
  is_static: flag,
  is_spa: flag,
  install_command: text,
  build_command: text,
  start_command: text,
});

export const imageSettings = commonSettings.extend({
  docker_registry_image_name: z.string().min(1),
  docker_registry_image_tag: text,
  ports_exposes: portsExposes.optional(),
});

export const dockerfileSettings = commonSettings.extend({
  dockerfile: z.string().min(1).describe("Plain text"),
});

export const BASE64_SETTINGS = ["dockerfile", "custom_labels"];

/** Why these settings would hand over the server, or traffic that is not the application's. */
export function dangersOf(settings: CommonSettings): string[] {
  const given = Object.keys(settings).filter((name) => settings[name]);
  const code = given.filter((name) => /_command$|^dockerfile$|^custom_docker_run_options$/.test(name));
  // Behind a domain, a port after the host picks the container's port; without one it is an exposed port.
  const routed = settings.domains || settings.autogenerate_domain !== false ? settings.ports_exposes : "";
  const ports = [settings.ports_mappings, routed, settings.domains?.match(/(?<=:)\d+/g)].join().match(/\d+/g);
  const services = new Set(ports?.flatMap((port) => dangerousServiceOn(Number(port)) ?? []));
  const dangers = [
    code.length > 0 && `It runs the caller's own code or options on the server: ${code.join(", ")}.`,
    settings.build_pack === "dockercompose" && "A compose file can mount any part of the server.",
    Boolean(settings.custom_labels) && "Labels are raw proxy configuration, and can take over other sites.",
    settings.force_domain_override && "It may take a domain from another resource.",
    services.size > 0 && `It publishes the usual port of ${[...services].join(" and ")}.`,
  ];
  return dangers.filter((danger) => typeof danger === "string");
}
