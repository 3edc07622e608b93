import type { AnsweringSite, ServicesGoal } from "../../provider-api/goal.ts";
import { visit } from "../../provider-kit/redirects.ts";
import { currentContainersOf } from "../../topology/containers/needs.ts";
import { dependentsOf } from "../../topology/dependents.ts";
import type { Topology } from "../../topology/graph.ts";
import { proxyHostsOf } from "../../topology/ingress.ts";
import { faultsOf, hasRole, listSome, type Node } from "../../topology/node.ts";
import { nameOf, pathsOf } from "../../topology/paths.ts";
import { ProbeSession } from "../../topology/probe-session.ts";
import type { Prober, ProbeTarget } from "../../transport/probe.ts";

const MAX_NAMED = 20;

/** What works on a machine or through it, and so has to work again after it has been off. */
export interface Services {
  goal: ServicesGoal;
  /** Sentences that say what is down while the machine is off. */
  downtime: string[];
}

export async function observeServices(topology: Topology, machine: Node): Promise<Services> {
  const [found] = await dependentsOf(topology, [machine]);
  const working = (found?.dependents ?? [])
    .filter(hasRole("proxy", "route", "application", "database", "container"))
    .filter(isWorking);
  const session = new ProbeSession(topology);
  const observed = await Promise.all(
    working.map(async (node) => ({ node, sites: await answeringSitesOf(session, node) })),
  );
  const sites = new Map(observed.flatMap((each) => each.sites).map((site) => [nameOf(site), site]));
  const unprobed = observed.filter((each) => each.sites.length === 0).map(({ node }) => node);
  const witnesses = new Set(unprobed.flatMap((node) => witnessesOf(topology, node)).map(({ ref }) => ref));
  return {
    goal: {
      what: "services",
      machine: machine.ref,
      sites: [...sites.values()],
      witnesses: [...witnesses],
      names: namesOf(topology, unprobed),
    },
    downtime: describeDowntime(topology, machine, working),
  };
}

/** The status of a request that the site itself answered, and not with a server error. */
export async function statusOfSite(probe: Prober, target: ProbeTarget): Promise<number | undefined> {
  const { result, loops } = await visit(probe, target);
  if (result.state !== "answered" || loops || result.cdnError || result.status >= 500) return undefined;
  return result.from === "proxy" || result.from === "cdn" ? undefined : result.status;
}

function isWorking(node: Node): boolean {
  return faultsOf(node).every(({ warning }) => warning);
}

/** A container's engine knows sooner than the platform that owns it. */
function witnessesOf(topology: Topology, node: Node): Node[] {
  const containers = hasRole("application", "database")(node) ? currentContainersOf(topology, node) : [];
  const running = containers.filter(isWorking);
  return running.length > 0 ? running : [node];
}

/** A platform names its containers after ids, so those go by their owner's name. */
function namesOf(topology: Topology, nodes: Node[]): string[] {
  const names = nodes
    .map((node) => topology.containers.ownerOf(node) ?? node)
    .map((node) => `${hasRole("proxy")(node) ? "the proxy of " : ""}${node.resource.name}`);
  return [...new Set(names)].sort();
}

function addressesServedBy(topology: Topology, node: Node) {
  const domains = topology.servesDomains(node) ? node.resource.domains : [];
  return domains.flatMap((domain) => pathsOf(node, domain).map(({ path }) => ({ domain, path })));
}

/** Asks for each site as a visitor would, and failing that at its proxy's own address. */
async function answeringSitesOf(session: ProbeSession, node: Node): Promise<AnsweringSite[]> {
  const { topology } = session;
  const { entrance, plain = [] } = node.resource.wiring ?? {};
  const addresses = addressesServedBy(topology, node).filter(({ domain }) => !/[*{]/.test(domain));
  const sites = addresses.map(async ({ domain, path }) => {
    const tls = !plain.includes(domain);
    const own = { port: entrance?.port ?? (tls ? 443 : 80), tls };
    const ways = [
      { host: domain, ...own },
      { host: domain, port: 443, tls: true },
      ...proxyHostsOf(topology, node)
        .slice(0, 1)
        .map((host) => ({ host, ...own })),
    ];
    for (const way of ways) {
      const status = await statusOfSite((target) => session.probe(target), { domain, path, ...way });
      if (status) return { domain, path, ...way, status };
    }
    return [];
  });
  return (await Promise.all(sites)).flat();
}

function describeDowntime(topology: Topology, machine: Node, working: Node[]): string[] {
  const { name } = machine.resource;
  const named = (names: string[]) => listSome([...new Set(names)].sort(), MAX_NAMED);
  const sites = named(working.flatMap((node) => addressesServedBy(topology, node)).map(nameOf));
  const others = named(
    working
      .filter((node) => hasRole("application", "database", "container")(node))
      .filter((node) => addressesServedBy(topology, node).length === 0)
      .map(({ resource }) => resource.name),
  );
  const platforms = topology
    .neededBy(machine, "proxy")
    .flatMap(({ resource }) => resource.wiring?.adminInterface?.name ?? []);
  return [
    `${name} is off for the length of the change, usually a few minutes, and until it has booted.`,
    ...(sites ? [`These sites are down for that time: ${sites}.`] : []),
    ...(others ? [`These stop for that time, and are lost to whatever uses them: ${others}.`] : []),
    ...platforms.map(
      (platform) =>
        `${platform} itself runs on ${name}. Its dashboard, API, deployments and scheduled backups stop for all its servers, and a running deployment fails.`,
    ),
  ];
}
