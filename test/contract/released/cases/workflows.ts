import { write } from "../world.ts";
import * as coolify from "./coolify.ts";
import * as hetzner from "./hetzner.ts";

export async function start(options) {
  const [apps, cloud] = [await coolify.start(options), await hetzner.start(options)];
  return {
    sim: { coolify: apps.sim, hetzner: cloud.sim },
    hosts: { ...apps.hosts, ...cloud.hosts },
    connections: { ...apps.connections, ...cloud.connections },
  };
}

const names = (rows) => rows.map(({ name }) => name);

const launchApp = {
  call: write("stack.launch_app", {
    name: "forum",
    repository: "https://github.com/example/forum",
    domain: "forum.example.com",
    project: "community",
    database: "postgresql",
    variables: { NODE_ENV: "production", SESSION_SECRET: "{{generate}}" },
  }),
  read: ({ coolify: { state }, hetzner }) => ({
    projects: names(state.projects),
    databases: names(state.databases),
    running: state.applications.map(({ name, sim }) => [name, sim.runningEnv.DATABASE_URL?.split(":")[0]]),
    records: names(hetzner.zone("example.com").rrsets.filter(({ type }) => type === "A")),
  }),
  before: { projects: ["default"], databases: ["db"], running: [["shop", undefined]], records: ["www"] },
  after: {
    projects: ["default", "community"],
    databases: ["db", "forum-db"],
    running: [
      ["shop", undefined],
      ["forum", "postgres"],
    ],
    records: ["www", "forum"],
  },
};

const provisionServer = {
  call: write("stack.provision_server", { name: "node", server_type: "cx23", location: "fsn1" }),
  read: ({ coolify: { state }, hetzner: { project } }) => ({
    machines: names(project.servers),
    firewalls: project.firewalls.length,
    keys: [project.ssh_keys.length, state.privateKeys.length],
    usable: names(state.servers.filter(({ settings }) => settings.is_usable)),
  }),
  before: { machines: ["web"], firewalls: 1, keys: [0, 1], usable: ["localhost"] },
  after: { machines: ["web", "node"], firewalls: 2, keys: [1, 2], usable: ["localhost", "node"] },
};

export const cases = {
  launch_app: launchApp,
  "launch_app, stopped at its second step": { ...launchApp, stoppedAt: 1 },
  "launch_app, stopped at its fifth step": { ...launchApp, stoppedAt: 4 },
  "launch_app, refused at its third step": {
    ...launchApp,
    stoppedAt: 2,
    fault: { kind: "reply", status: 403, body: { message: "No." }, mutating: true, skip: 2 },
  },
  provision_server: provisionServer,
  "provision_server, stopped at its fourth step": { ...provisionServer, stoppedAt: 3 },
};
