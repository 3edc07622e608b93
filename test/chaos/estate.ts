import { startCaddyUi } from "../../sandbox/caddyui/index.ts";
import { startCoolify } from "../../sandbox/coolify/index.ts";
import { startHetzner } from "../../sandbox/hetzner/index.ts";
import { startHub } from "../../sandbox/hub/index.ts";
import { ROUTES, startRobot } from "../../sandbox/robot/index.ts";

// Each upstream is a few resources, so that callers meet on them. `cells()` gives the simulator's state as pairs of
// a name and a value, straight from its memory. A name that ends in "~" follows from other cells, or from background work.

const UNLIMITED = 1e9;
const NAMES = ["one", "two", "three", "four"];

/** `optionsFor(connection)` gives the server options of that connection's simulator. */
export async function startEstate(dice, optionsFor) {
  const starters = { apps: coolify, prod: hetzner, metal: robot, edge: caddyUi, home: hub };
  const estate = {};
  for (const [name, start] of Object.entries(starters)) estate[name] = await start(dice, optionsFor(name));
  return estate;
}

const under = (prefix, fields) => Object.entries(fields).map(([name, value]) => [`${prefix}/${name}`, value]);
const existing = (prefix, names) => names.map((name) => [`${prefix}/${name}`, true]);
const namesOf = (rows) => rows.map(({ name }) => name);

async function coolify(dice, options) {
  const sim = await startCoolify({ ...options, estate: "empty", stepMs: 10 });
  const planted = NAMES.map(() => dice.secret(32));
  const apps = NAMES.map((name, index) =>
    sim.addApplication({
      name: `app-${name}`,
      description: "first",
      env: { PLANTED_KEY: planted[index] },
      sim: { logs: [`using ${planted[index]}`] },
    }),
  );
  const cellsOf = (app) => {
    const variables = app.sim.envs.filter((env) => !env.is_preview).map(({ key, value }) => [key, value]);
    const deployments = sim.state.deployments.filter((each) => each.sim.application === app);
    // A preview twin holds a secret too.
    const held = apps.filter((_, index) => app.sim.envs.some(({ value }) => value === planted[index]));
    return under(app.name, {
      ...Object.fromEntries([...variables, ...held.map(({ name }) => [`holds ${name}~`, true])]),
      description: app.description,
      "deployments~": deployments.length,
      finished: deployments.filter(({ status }) => status === "finished").length,
    });
  };
  return {
    sim,
    apps,
    connection: { provider: "coolify", url: sim.url, token: sim.token },
    secrets: () => [...planted, ...apps.map((app) => app.manual_webhook_secret_github)],
    cells: () => [...apps.flatMap(cellsOf), ...existing("project", namesOf(sim.state.projects))],
  };
}

async function hetzner(dice, options) {
  const sim = await startHetzner({ ...options, actionMs: 30, hourlyBudget: UNLIMITED });
  const servers = NAMES.map((name) => sim.addServer({ name: `web-${name}` }));
  const zone = sim.addZone({ name: "example.com" });
  const tsig_key = dice.secret(32);
  const primary_nameservers = [{ address: "192.0.2.53", tsig_key, tsig_algorithm: "hmac-sha256" }];
  sim.addZone({ name: "example.org", mode: "secondary", primary_nameservers });
  const other = sim.addProject();
  const settings = { provider: "hetzner", url: sim.cloudUrl, accountUrl: sim.accountUrl };
  return {
    sim,
    servers,
    zone,
    pause: sim.pause,
    connection: { ...settings, token: sim.token },
    frozen: {
      server: other.addServer({ name: "frozen" }),
      connection: { ...settings, token: other.token, capability: "read" },
    },
    secrets: () => [tsig_key, ...sim.project.servers.flatMap((server) => server.sim.rootPassword ?? [])],
    cells: () => [
      ["actions~", sim.project.actions.length],
      ...servers.flatMap(({ name, status, labels }) => under(name, { ...labels, status })),
      ...existing("server", namesOf(sim.project.servers)),
      ...existing("network", namesOf(sim.project.networks)),
      ...existing("record", namesOf(zone.rrsets)),
    ],
  };
}

async function robot(dice, options) {
  const limits = Object.fromEntries(ROUTES.map(({ operation }) => [operation, UNLIMITED]));
  const sim = await startRobot({ ...options, limits });
  const servers = NAMES.slice(0, 2).map((name) => sim.addServer({ name: `metal-${name}` }));
  const password = dice.secret(20);
  for (const server of servers) sim.arm(server, "rescue", { password });
  return {
    sim,
    servers,
    connection: { provider: "robot", url: sim.url, user: sim.user, token: sim.password },
    secrets: () => [password, btoa(`${sim.user}:${sim.password}`)],
    cells: () => [
      ...servers.map((server) => [`${server.server_number}/name`, server.server_name]),
      ...existing("key", namesOf(sim.state.keys)),
    ],
  };
}

async function caddyUi(dice, options) {
  const sim = await startCaddyUi(options);
  const hosts = NAMES.slice(0, 2).map((name) =>
    sim.addProxyHost({ domains: `${name}.test`, notes: "first" }),
  );
  const secret = dice.secret(32);
  const headers = { request: { set: { "X-Chosen": [secret] } } };
  const handle = [{ handler: "reverse_proxy", headers, upstreams: [{ dial: "raw:80" }] }];
  const route = sim.addRawRoute({ route: { match: [{ host: ["raw.test"] }], handle } });
  await sim.sync();
  return {
    sim,
    hosts,
    route,
    connection: { provider: "caddyui", url: sim.url, token: sim.token },
    secrets: () => [secret],
    cells: () => [
      ...hosts.flatMap(({ domains, notes, forward_host, websocket_support }) =>
        under(domains, { notes, forward_host, websocket_support }),
      ),
      ...existing(
        "host",
        sim.state.proxyHosts.map(({ domains }) => domains),
      ),
    ],
  };
}

async function hub(dice, options) {
  const sim = await startHub(options);
  const planted = dice.secret(32);
  const field = (type, name) => ({ type, label: name, env_variable: name });
  const apps = ["running", "stopped"].map((status, index) =>
    sim.addApp({
      name: `hub-${NAMES[index]}`,
      status,
      form_fields: [
        ...["PLANTED_KEY", "API_SECRET"].map((name) => field("password", name)),
        ...["LOG_LEVEL", "REGION"].map((name) => field("text", name)),
      ],
      config: { PLANTED_KEY: planted },
      logs: [`using ${planted}`],
    }),
  );
  const link = sim.addLink({ title: "wiki", url: "https://wiki.test", description: "first" });
  return {
    sim,
    apps,
    link,
    connection: { provider: "hub", url: sim.url, token: sim.token },
    secrets: () => [planted],
    cells: () => [
      ...apps.flatMap(({ info, config: { PLANTED_KEY, API_SECRET, LOG_LEVEL, REGION } }) =>
        under(info.id, { PLANTED_KEY, API_SECRET, LOG_LEVEL, REGION }),
      ),
      ...under("wiki", { url: link.url, description: link.description }),
      ...existing(
        "link",
        sim.state.links.map(({ title }) => title),
      ),
    ],
  };
}
