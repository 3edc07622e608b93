import { between } from "../http/checks.ts";
import { given, readBody, text } from "../http/input.ts";
import { invalid } from "../http/replies.ts";
import type { Call } from "../http/route.ts";
import { noText, save } from "../model/columns.ts";
import { splitDomains } from "../model/resource.ts";
import type { Service, ServiceContainer } from "../model/service.ts";
import { checkDomains } from "./domains.ts";

const COLUMNS = {
  human_name: noText,
  description: noText,
  image: "",
  exclude_from_status: false,
  is_log_drain_enabled: false,
};
const APPLICATION_COLUMNS = {
  ...COLUMNS,
  noindex_domains: [] as string[],
  is_gzip_enabled: true,
  is_stripprefix_enabled: true,
};

/** Written as `url`, read as `fqdn`. */
function updateApplication(call: Call, service: Service, container: ServiceContainer): void {
  const { input } = call;
  readBody(call, { fields: { ...APPLICATION_COLUMNS, url: noText, force_domain_override: false } });
  if ("url" in input) {
    const domains = splitDomains(text(input.url)?.toLowerCase() ?? null);
    checkDomains(call, domains, service);
    container.fqdn = domains.join(",") || null;
  }
  save(call, container, given(input, APPLICATION_COLUMNS));
}

function updateDatabase(call: Call, _service: Service, container: ServiceContainer): void {
  const changes = readBody(call, {
    fields: { ...COLUMNS, is_public: false, public_port: 0, public_port_timeout: 0 },
    nullable: ["public_port", "public_port_timeout"],
    checks: { public_port: between(1, 65_535) },
  });
  const { is_public, public_port } = { ...container, ...changes };
  if (is_public && !public_port) invalid({ public_port: ["A public database needs a public port."] });
  save(call, container, changes);
}

export const UPDATE_CHILD = { application: updateApplication, database: updateDatabase };
