import { isRecord } from "../../kit/exchange.ts";
import { atMost } from "../http/checks.ts";
import { decodeBase64, flag, given, readBody, text } from "../http/input.ts";
import { findService } from "../http/lookup.ts";
import { crash, created, invalid, ok, refuse } from "../http/replies.ts";
import { type Call, type Route, write } from "../http/route.ts";
import { start } from "../jobs/lifecycle.ts";
import { noText, save } from "../model/columns.ts";
import { type Compose, ComposeError, dumpYaml, listOf, parseYaml, unsafeName } from "../model/compose.ts";
import { splitDomains } from "../model/resource.ts";
import { addService, type Service, setDomains } from "../model/service.ts";
import { parseService } from "../model/service-parser.ts";
import { SERVICE_TEMPLATES } from "../model/service-templates.ts";
import { conflictsOf, faultsOfList, refuseConflicts, refuseFaults } from "./domains.ts";
import { findPlacement, placementFields, readTags } from "./placement.ts";

const COLUMNS = { name: "", description: noText, is_container_label_escape_enabled: true };
const PATCH_COLUMNS = { ...COLUMNS, connect_to_docker_network: false };
const checks = { name: atMost(255) };
const OPTIONS = { docker_compose_raw: noText, urls: [], instant_deploy: false, force_domain_override: false };

/** Nothing catches the parser's error in Coolify. */
function readCompose({ input, request }: Call): Compose {
  const compose = parseYaml(decodeBase64(input, "docker_compose_raw")) ?? crash(request);
  if (!isRecord(compose.services)) invalid({ docker_compose_raw: "The file has no services section." });
  const unsafe = unsafeName(compose);
  if (unsafe) invalid({ docker_compose_raw: `Shell metacharacters are not allowed: ${unsafe}` });
  return compose;
}

/** The file is stored by then, so it stays stored. */
function parseOrCrash(call: Call, service: Service): void {
  try {
    parseService(call, service);
  } catch (error) {
    if (error instanceof ComposeError) crash(call.request);
    throw error;
  }
}

function readSource(call: Call): Compose {
  const { type, docker_compose_raw } = call.input;
  if (type && docker_compose_raw) {
    refuse(422, "You cannot provide both service type and docker_compose_raw. Use one or the other.");
  }
  if (docker_compose_raw) return readCompose(call);
  if (!type) invalid({ type: ["The type field is required when docker compose raw is not present."] });
  return (
    SERVICE_TEMPLATES.get(String(type)) ??
    refuse(404, "Invalid service type.", { valid_service_types: [...SERVICE_TEMPLATES.keys()] })
  );
}

function readUrls({ input }: Call) {
  return listOf(input.urls).map((item, index) => {
    if (!isRecord(item) || Object.keys(item).some((key) => key !== "name" && key !== "url")) {
      invalid({ [`urls.${index}`]: ["An item of urls takes only name and url."] });
    }
    const name = text(item.name) ?? invalid({ [`urls.${index}.name`]: ["The name field is required."] });
    const domains = splitDomains(text(item.url) ?? null).map((domain) =>
      domain.replace(/^\w+:\/\/[^/]+/, (origin) => origin.toLowerCase()),
    );
    return { name, domains };
  });
}

/** A malformed list saves nothing. An unknown name or a taken domain costs only its own entry. */
function applyUrls(call: Call, service: Service, urls: ReturnType<typeof readUrls>): void {
  const all = urls.flatMap(({ domains }) => domains);
  refuseFaults(faultsOfList(call, all));
  const unknown: string[] = [];
  const conflicts = urls.flatMap(({ name, domains }) => {
    const container = service.applications.find((child) => child.name === name);
    if (!container) {
      unknown.push(`Service container with '${name}' not found.`);
      return [];
    }
    const found = conflictsOf(call, domains, container);
    if (found.length === 0) setDomains(call, container, domains);
    return found;
  });
  refuseFaults(unknown);
  refuseConflicts(conflicts);
}

function finish(call: Call, service: Service) {
  if (flag(call.input.instant_deploy)) start(call, service);
  return { uuid: service.uuid, domains: service.applications.flatMap(({ fqdn }) => fqdn ?? []).sort() };
}

function create(call: Call) {
  const { state, input } = call;
  readBody(call, {
    fields: { ...COLUMNS, ...OPTIONS, ...placementFields(call), type: noText },
    required: ["project_uuid", "server_uuid"],
    checks,
  });
  const urls = readUrls(call);
  const placement = findPlacement(call);
  const compose = readSource(call);
  const type = text(input.type) ?? null;
  const service = addService(call, {
    name: `${type ?? "service"}-${call.random.id()}`,
    ...given(input, COLUMNS),
    ...placement,
    service_type: type,
    tags: readTags(input),
    docker_compose_raw: dumpYaml(compose),
  });
  service.sim.seeded = false;
  parseOrCrash(call, service);
  try {
    applyUrls(call, service, urls);
  } catch (refusal) {
    state.services = state.services.filter((row) => row !== service);
    throw refusal;
  }
  return created(finish(call, service));
}

/**
 * Saves and parses before it looks at `urls`. So a refusal can leave half of the change behind, and the
 * variables follow a new domain only at the next parse.
 */
function update(call: Call) {
  const service = findService(call);
  readBody(call, { fields: { ...PATCH_COLUMNS, ...OPTIONS }, checks });
  const urls = readUrls(call);
  if ("docker_compose_raw" in call.input) service.docker_compose_raw = dumpYaml(readCompose(call));
  save(call, service, given(call.input, PATCH_COLUMNS));
  parseOrCrash(call, service);
  applyUrls(call, service, urls);
  return ok(finish(call, service));
}

export const serviceWriteRoutes: Route[] = [
  write("POST", "/services", create),
  write("PATCH", "/services/{uuid}", update),
];
