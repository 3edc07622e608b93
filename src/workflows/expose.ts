import { Problem } from "../core/problem.ts";
import { parseRef } from "../core/ref.ts";
import { loadTopology } from "../engine/queries/load-topology.ts";
import { onlyConnection, readTarget, resolveTarget, type Target } from "../engine/resolve/targets.ts";
import type { CallScope } from "../engine/runtime/call-scope.ts";
import type { ConnectionHandle } from "../engine/runtime/connection-handle.ts";
import type { Intent } from "../engine/steps/types.ts";
import { parseDomain } from "../provider-kit/addresses.ts";
import { backendFor, containerAt, type ProxyBackend, splitPort } from "./container-backend.ts";
import { destinationOn, recordsTo } from "./destination.ts";
import { type RecordSteps, recordSteps } from "./dns.ts";

/** `host:port`, a URL or a Unix socket. Each proxy decides which forms it accepts. */
const ADDRESS = /^[^\s/]+:\d+$|^[a-z0-9]+:\/\/|^unix\//i;

interface ExposeArgs {
  domain: string;
  to: string;
  via?: string;
  address?: string;
}

/** The record goes first, since a proxy asks for the certificate as soon as it has the route. */
export async function exposeIntent(scope: CallScope, given: ExposeArgs): Promise<Intent> {
  const wanted = { ...given, domain: parseDomain(given.domain) };
  const proxies = (await scope.connectAll(wanted.via)).filter(({ provider }) => provider.expose);
  const { name, port } = splitPort(scope, wanted.to);
  if (ADDRESS.test(wanted.to) && !parseRef(wanted.to)) {
    const found = port ? await containerAt(scope, onlyProxy(proxies), name, port) : undefined;
    return throughProxy(scope, wanted, proxies, found ?? { address: wanted.to });
  }

  const target = await resolveTarget(scope, name, {
    forWrite: true,
    job: { name: "expose", suits: ({ listens }) => listens === true },
  });
  if (target.handle.provider.roles?.[target.kind.kind]?.part === "container") {
    return throughProxy(scope, wanted, proxies, await backendFor(scope, onlyProxy(proxies), target, port));
  }
  const { endpoint, kind } = (await readTarget(scope, target)).resource;
  const mayRouteItself = target.kind.expose && (wanted.via ?? target.handle.name) === target.handle.name;
  if (mayRouteItself && (!endpoint || proxies.length === 0)) return throughPlatform(scope, wanted, target);
  if (!endpoint) {
    throw new Problem(
      "unsupported",
      `${target.ref} publishes no port that the proxy could reach. Pass "to" as host:port, as the proxy sees it.`,
    );
  }
  // A database may listen on any port, so the proxy cannot always recognise one.
  const dangers = kind === "database" ? [`Routes a domain to the database ${target.ref}.`] : [];
  return throughProxy(scope, wanted, proxies, { address: endpoint, dangers });
}

function onlyProxy(proxies: ConnectionHandle[]): ConnectionHandle {
  return onlyConnection(proxies, "route a domain to an address", "via");
}

async function throughProxy(
  scope: CallScope,
  wanted: ExposeArgs,
  proxies: ConnectionHandle[],
  { address, dangers, steps: preparations = [] }: ProxyBackend,
) {
  const handle = onlyProxy(proxies);
  scope.require(handle, "write", "expose");
  const call = handle.provider.expose?.(wanted.domain, address);
  const { steps, warnings, awaits } = await recordsForProxy(scope, wanted, handle);
  return {
    steps: [...steps, ...preparations, ...(call ? [{ handle, ...call, dangers, awaits }] : [])],
    warnings,
  };
}

async function recordsForProxy(
  scope: CallScope,
  { domain, address }: ExposeArgs,
  handle: ConnectionHandle,
): Promise<RecordSteps> {
  const roles = (await scope.connectAll()).flatMap(({ provider }) => Object.values(provider.roles ?? {}));
  if (!address && !roles.some(({ part }) => part === "zone")) return { steps: [], warnings: [] };
  const { topology } = await loadTopology(scope, { fresh: true, toServe: domain });
  return recordSteps(scope, topology, domain, destinationOn(topology, handle, address));
}

async function throughPlatform(
  scope: CallScope,
  { domain, address }: ExposeArgs,
  target: Target,
): Promise<Intent> {
  const { handle, kind, id, ref } = target;
  scope.require(handle, "write", "expose");
  const { topology } = await loadTopology(scope, { fresh: true, toServe: domain });
  const records = await recordsTo(scope, topology, ref, domain, address);
  const routing = await kind.expose?.(scope.context(handle), id, domain);
  const steps = (routing ?? []).map((call, index, all) => ({
    ...call,
    handle,
    awaits: index === all.length - 1 ? records.site : undefined,
  }));
  return { steps: [...records.steps, ...steps], warnings: records.warnings };
}
