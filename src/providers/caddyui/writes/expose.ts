import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import type { Context } from "../../../provider-api/context.ts";
import type { Check, Prepared, Sent } from "../../../provider-api/write.ts";
import { isLocal, parseBackend, parseDomain } from "../../../provider-kit/addresses.ts";
import {
  checkSite,
  confirmedWithoutProbe,
  probeNameFor,
  type SiteCheck,
} from "../../../provider-kit/site-check.ts";
import { domainsOf, PROXY_HOST, type Row, upstreamsOf } from "../api/resource-types.ts";
import { listRows, refOf } from "../api/rows.ts";
import {
  choosePlace,
  type Place,
  readFleet,
  registeredPlaces,
  serverArgument,
  serverRef,
} from "../api/servers.ts";
import type { Receipt, RowChange } from "./change.ts";
import { planCreate, planUpdate } from "./plan-save.ts";
import { checkRow, defineRowWrite } from "./row-write.ts";
import { invalid } from "./values.ts";

const ID = "caddyui.expose_domain";
const ARGS = z.strictObject({
  domain: z.string(),
  to: z.string().describe("host:port or an http(s) URL"),
  server_id: serverArgument,
});
type Args = z.infer<typeof ARGS>;

async function prepare(context: Context, args: Args): Promise<Prepared<RowChange>> {
  const domain = parseDomain(args.domain);
  const { tcp, tls } = parseBackend(args.to);
  if (!tcp) throw invalid('A CaddyUI proxy host cannot dial a Unix socket. Pass "to" as host:port.');
  const backend = { forward_host: tcp.host, forward_port: tcp.port, forward_scheme: tls ? "https" : "http" };

  const fleet = await readFleet(context);
  const managed = registeredPlaces(fleet).filter(({ standing }) => standing === "managed");
  const places =
    managed.length > 1 && !args.server_id ? managed : [choosePlace(context, fleet, args.server_id)];
  places.forEach(requireManaged);
  const hosts = await listRows(context, [PROXY_HOST], places);
  const [holder, twin] = hosts.filter(({ row }) => domainsOf(PROXY_HOST, row).includes(domain));
  if (holder && twin?.place.id === holder.place.id) {
    const refs = [holder, twin].map((each) => refOf(context, each)).join(" and ");
    throw new Problem("conflict", `${refs} both have ${domain}. Delete one of them first.`);
  }
  if (holder && !twin) return planUpdate(context, holder, { ...backend, enabled: true });

  const [place, other] = places;
  if (place && !other) return planCreate(context, PROXY_HOST, place, { domains: domain, ...backend });
  const names = places.map(({ name }) => name).join(", ");
  throw new Problem(
    "ambiguous",
    `Several Caddy servers could serve ${domain}: ${names}. Call ${ID} with "server_id".`,
    {
      next: places.map(({ id }) => ({
        tool: "write_operation",
        args: { operation: ID, args: { ...args, server_id: serverRef(context, id) } },
      })),
    },
  );
}

/** Its rows are only stored, so no visitor would ever get there. */
function requireManaged({ name, standing }: Place): void {
  if (standing !== "external") return;
  throw new Problem(
    "unsupported",
    `"${name}" is an external server, to which CaddyUI never sends anything. Connect that Caddy itself, or have a person make it managed.`,
  );
}

/** CaddyUI does not say where a Caddy listens, only where it reaches the admin API. */
function hostOfCaddy({ connection }: Context, { adminUrl }: Place, domain: string): string {
  if (!adminUrl || !URL.canParse(adminUrl)) return domain;
  const { hostname } = new URL(adminUrl);
  const besideCaddyUi = isLocal(hostname) || !/[.:]/.test(hostname);
  return besideCaddyUi ? new URL(connection.url).hostname : hostname;
}

async function probeHost(
  context: Context,
  sent: Sent<Args, RowChange, Receipt>,
  row: Row,
): Promise<SiteCheck> {
  if (row.maintenance_mode) {
    return {
      status: "mismatch",
      message: 'Visitors get the maintenance page. End that with control "maintenance_off".',
    };
  }
  if (!context.probe) return confirmedWithoutProbe("Probes are turned off.");
  const domain = probeNameFor(parseDomain(sent.args.domain));
  const tls = Boolean(row.ssl_enabled || row.certificate_id);
  const target = { domain, host: hostOfCaddy(context, sent.state.place, domain), port: tls ? 443 : 80, tls };
  // A repeat changed nothing, so there is neither a switch-over to wait for nor anything to undo.
  const timing = sent.state.action === "keep" ? { ...sent, delivery: "unneeded" as const } : sent;
  return checkSite(
    context.probe,
    domain,
    target,
    { backend: upstreamsOf(PROXY_HOST, row).join(", ") },
    timing,
  );
}

async function check(context: Context, sent: Sent<Args, RowChange, Receipt>): Promise<Check<Receipt>> {
  const stored = await checkRow(context, sent);
  const row = stored.receipt?.left;
  if (stored.status !== "confirmed" || !row) return stored;
  const probed = await probeHost(context, sent, row);
  return {
    ...stored,
    ...probed,
    message: `${stored.message} ${probed.message}`,
    data: { ...stored.data, ...probed.data },
    unchecked: [...(stored.unchecked ?? []), ...(probed.unchecked ?? [])],
  };
}

export const exposeDomain = defineRowWrite(
  {
    id: ID,
    summary: "Route a domain to a backend through a proxy host, new or existing, then probe it",
    keywords: "publish point put online reverse proxy site",
    effect: "write",
    method: "POST",
    path: PROXY_HOST.path,
    args: ARGS,
    prepare,
  },
  check,
);
