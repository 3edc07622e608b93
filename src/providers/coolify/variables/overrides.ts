import { domainsOf } from "../api/addresses.ts";
import { type ComposeFile, generatedSourceOf, namesIn } from "./compose-file.ts";
import { isRedisPassword, whyDatabaseIgnores } from "./database-variables.ts";
import { builderOf, isBuilt, type Phases, type Recipient } from "./recipient.ts";

const ADDRESS = /^SERVICE_(?:URL|FQDN)_(.+?)(_\d+)?$/;

function howToSetDomain({ kind }: Recipient): string {
  const field = kind === "service" ? "urls" : "docker_compose_domains";
  return `Coolify generates it from a container's domain at each deployment. Change the domain: ${field} in coolify.update_${kind}.`;
}

function howToEditFile({ kind }: Recipient): string {
  return kind === "service" ? "with coolify.update_service" : "in the repository";
}

/** An entry `SERVICE_URL_APP_80` makes Coolify write the URL and the FQDN of APP, with that port and without. */
function declaresAddress({ containers }: ComposeFile, key: string): boolean {
  const [, name, port] = ADDRESS.exec(key) ?? [];
  return containers
    .flatMap(({ environment }) => [...environment.keys()].map((entry) => ADDRESS.exec(entry)))
    .some((declared) => declared && declared[1] === name && (!port || declared[2] === port));
}

function whyGenerated(recipient: Recipient, key: string): string | undefined {
  const { kind, workload, compose } = recipient;
  const isAddress = ADDRESS.test(key)
    ? kind === "application" || !compose || declaresAddress(compose, key)
    : /^COOLIFY_(URL|FQDN)$/.test(key) && domainsOf(workload).length > 0;
  if (isAddress) return howToSetDomain(recipient);

  const names = compose?.containers.map(
    ({ name }) => `SERVICE_NAME_${name.replace(/[-.]/g, "_").toUpperCase()}`,
  );
  if (key.startsWith("SERVICE_NAME_") && (kind === "application" || (names?.includes(key) ?? true))) {
    return "Coolify generates it from a container's name in the compose file. Give the variable another name.";
  }
  const source = compose?.containers
    .map(({ environment }) => generatedSourceOf(environment.get(key)))
    .find(Boolean);
  const isExempt = key.startsWith("SERVICE_") && compose?.mentioned.has(key);
  if (kind !== "service" || !source || isExempt) return undefined;
  const fix = ADDRESS.test(source) ? "Change the container's domain" : `Set ${source} instead`;
  return `The compose file assigns it from ${source}, and Coolify writes that back at each start. ${fix}, or change the file ${howToEditFile(recipient)}.`;
}

/** The containers for which the compose file sets its own value. */
export function containersOverriding({ compose }: Recipient, key: string): string[] {
  return (compose?.containers ?? [])
    .filter(({ environment, copied }) => {
      const value = environment.get(key);
      return value && !copied.has(key) && !namesIn(value).includes(key);
    })
    .map(({ name }) => name);
}

function whyFileKeepsItOut(recipient: Recipient, key: string, isPreview: boolean): string | undefined {
  const { compose } = recipient;
  if (!compose) return undefined;
  const isCopied = compose.containers.some(({ copied }) => copied.has(key));
  const fix = `Write ${key}=\${${key}} in the file, ${howToEditFile(recipient)}.`;
  if (isCopied && isPreview) return `Coolify writes production's value into a preview's compose file. ${fix}`;
  if (isCopied || compose.interpolated.has(key)) return undefined;
  const overriding = containersOverriding(recipient, key);
  if (overriding.length > 0)
    return `The compose file has its own value for it in ${overriding.join(", ")}, which wins. ${fix}`;
  return compose.containers.some(({ hasEnvFile }) => hasEnvFile)
    ? undefined
    : `The compose file is deployed as it is, and does not use it. ${fix}`;
}

/** Why a variable would have no effect however it is encoded, and what to do instead. */
export function whyNoEffect(
  recipient: Recipient,
  key: string,
  value: string,
  isPreview: boolean,
): string | undefined {
  const { kind, workload, usesCompose } = recipient;
  if (kind === "database") return whyDatabaseIgnores(workload, key, value);
  const builder = builderOf(recipient, key);
  if (builder && builder !== workload.build_pack) {
    return `Coolify gives it only to the build pack ${builder}, and this application has ${workload.build_pack}. Leave it out, or change build_pack first.`;
  }
  return usesCompose
    ? (whyGenerated(recipient, key) ?? whyFileKeepsItOut(recipient, key, isPreview))
    : undefined;
}

/** Why a variable would have no effect with its current flags. */
export function whyUnused(
  recipient: Recipient,
  key: string,
  { is_runtime, is_buildtime }: Phases,
): string | undefined {
  if (recipient.kind !== "application" || is_runtime !== false || builderOf(recipient, key)) return undefined;
  return is_buildtime !== false && isBuilt(recipient)
    ? undefined
    : "It is not a runtime variable, and no build reads it. Pass is_runtime: true to coolify.set_application_variables.";
}

/** Coolify has Compose read an application's file for the build first, also where nothing is built. */
export function whyBuildNeedsIt(
  { kind, compose }: Recipient,
  key: string,
  phases: Phases,
): string | undefined {
  return kind === "application" && phases.is_buildtime === false && compose?.required.has(key)
    ? "The compose file requires it, and is first read with build-time variables alone, so the deployment would fail. Pass is_buildtime: true to coolify.set_application_variables."
    : undefined;
}

/** Why a variable cannot be deleted. */
export function whyNotRemovable(recipient: Recipient, key: string): string | undefined {
  const { kind, workload, compose } = recipient;
  if (kind === "database" && isRedisPassword(workload, key)) {
    return "Coolify starts Redis with it as the password. Set another value instead.";
  }
  const isUsed = compose && (compose.mentioned.has(key) || declaresAddress(compose, key));
  if (isUsed && key.startsWith("SERVICE_")) {
    return `Coolify generates it again at the next deployment. Take it out of the compose file first, ${howToEditFile(recipient)}.`;
  }
  return compose && !/^(SERVICE|COOLIFY)_/.test(key) ? whyGenerated(recipient, key) : undefined;
}
