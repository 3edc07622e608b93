import { isJsonObject } from "../../../core/result.ts";
import type { Path } from "../api/variable-format/delivery.ts";
import { serverOf, type Workload, type WorkloadKind } from "../api/workloads.ts";
import { type ComposeFile, readComposeFile } from "./compose-file.ts";

/** A workload, with the facts that decide how variables reach it. */
export interface Recipient {
  kind: WorkloadKind;
  workload: Workload;
  usesCompose: boolean;
  /** Missing if Coolify hides the file, or has not yet loaded it from the repository. */
  compose?: ComposeFile;
}

/** The paths that one variable takes. */
export interface DeliveryRoute {
  /** Each of these paths must deliver the value. */
  required: Path[];
  /**
   * These paths must not fail the deployment. If one delivers a different value, its `danger` makes the call a plan.
   */
  others: { path: Path; danger?: string }[];
}

export interface Phases {
  is_runtime?: boolean | null;
  is_buildtime?: boolean | null;
}

const BUILD_DIFFERS =
  "The build would get other bytes than the container, since Coolify escapes a value differently for each. " +
  "If the build does not need it, pass is_buildtime: false to coolify.set_application_variables.";
const FILE_UNKNOWN =
  "The compose file cannot be read, and the value arrives whole only if the file uses it as NAME=$NAME or not at all. " +
  "Reading it takes read:sensitive and, for an application, a first deployment.";

const BUILD_PATHS: Record<string, Path> = {
  nixpacks: "shellBuild",
  dockerfile: "dockerfileBuild",
  railpack: "shellBuild",
  dockercompose: "composeBuild",
};

function isOn(settings: unknown, name: string): boolean {
  return isJsonObject(settings) && Boolean(settings[name]);
}

export function recipientOf(kind: WorkloadKind, workload: Workload): Recipient {
  const usesCompose =
    kind === "service" || (kind === "application" && workload.build_pack === "dockercompose");
  const isRaw = isOn(workload.settings, "is_raw_compose_deployment_enabled");
  const compose = usesCompose ? readComposeFile(kind, workload.docker_compose_raw, isRaw) : undefined;
  return { kind, workload, usesCompose, compose };
}

export function previewsArePublic({ workload: { settings } }: Recipient): boolean {
  return (
    isOn(settings, "is_preview_deployments_enabled") && isOn(settings, "is_pr_deployments_public_enabled")
  );
}

/** The build pack that a variable configures. Coolify gives such a variable to that program only. */
export function builderOf({ kind }: Recipient, key: string): string | undefined {
  return kind === "application" ? /^(NIXPACKS|RAILPACK)_/.exec(key)?.[1]?.toLowerCase() : undefined;
}

/** Whether a build reads the application's build-time variables. */
export function isBuilt({ workload, compose }: Recipient): boolean {
  if (compose) return compose.containers.some((container) => container.isBuilt);
  return (workload.build_pack ?? "") in BUILD_PATHS;
}

function composeRoute({ compose }: Recipient, key: string): DeliveryRoute {
  if (!compose)
    return { required: ["envFile"], others: [{ path: "composeEnvironment", danger: FILE_UNKNOWN }] };
  if (!compose.containers.some(({ copied }) => copied.has(key))) return { required: ["envFile"], others: [] };
  if (compose.interpolated.has(key)) return { required: ["composeEnvironment", "envFile"], others: [] };
  const unnamed = compose.containers.filter(
    ({ copied, environment }) => !copied.has(key) && !environment.has(key),
  );
  const danger = `It arrives whole where the compose file names it, but ${unnamed.map(({ name }) => name).join(", ")} would get other bytes.`;
  return {
    required: ["composeEnvironment"],
    others: [{ path: "envFile", danger: unnamed.length > 0 ? danger : undefined }],
  };
}

function containerRoute(recipient: Recipient, key: string): DeliveryRoute {
  if (recipient.kind === "database") return { required: ["databaseEnvironment"], others: [] };
  if (recipient.usesCompose) return composeRoute(recipient, key);
  const isSwarm = isOn(serverOf(recipient.workload)?.settings, "is_swarm_manager");
  return { required: [isSwarm ? "swarmEnvFile" : "envFile"], others: [] };
}

export function routeTo(
  recipient: Recipient,
  key: string,
  { is_runtime, is_buildtime }: Phases,
): DeliveryRoute {
  if (builderOf(recipient, key)) return { required: ["builderArgument"], others: [] };
  const route = containerRoute(recipient, key);
  // Services and databases ignore both flags.
  if (recipient.kind !== "application" || is_buildtime === false) return route;
  const { workload, compose } = recipient;
  const build = BUILD_PATHS[workload.build_pack ?? ""];
  if (!build) return route;
  if (is_runtime === false) return { required: [build], others: [] };
  const isInProcess = compose?.interpolated.has(key) && isOn(workload.settings, "use_build_secrets");
  return {
    required: isInProcess ? [...route.required, "composeProcess"] : route.required,
    others: [...route.others, { path: build, danger: isBuilt(recipient) ? BUILD_DIFFERS : undefined }],
  };
}
