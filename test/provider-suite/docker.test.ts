import { expect } from "vitest";
import { StoredData } from "../../sandbox/coolify/host/dumps.ts";
import { createModelHost } from "../../sandbox/coolify/host/model-host.ts";
import { startTestDocker } from "../support/docker.ts";
import { openStack } from "../support/stack.ts";
import { describeProvider, sortByJson } from "./harness.ts";

const PASSWORD = "correct-horse-battery";
const SHOP = { container: "shop" };
const BLOG = { project: "blog" };

const planned = true;
const irreversible = true;
const stateless = true;

const stopBlog = (_sim, run) => run("stop_compose_project", BLOG);

const LOGIN = { container: "db", engine: "postgresql", user: "postgres", previous_password: PASSWORD };

/** Adds a container whose commands run in the model of PostgreSQL. */
function addPostgres(sim) {
  const host = createModelHost({ now: Date.now });
  const config = {
    name: "db",
    image: "postgres:16",
    env: { POSTGRES_PASSWORD: PASSWORD },
    networks: { back: [] },
  };
  host.addContainer(config);
  const db = host.engine.get("db");
  function exec(command, env) {
    const { code, output } = db.run(command, env);
    return { code, stdout: output };
  }
  sim.addContainer({ ...config, exec });
  sim.state.acceptsOldPassword = () =>
    db.run(["psql", "-h", "db", "-U", "postgres"], { PGPASSWORD: PASSWORD }).code === 0;
}

/** Leaves the new container beside the stopped old one. */
async function interruptUpdate(sim) {
  const stack = openStack({ main: sim.connection });
  const plan = await stack.write("docker.update_container", SHOP);
  sim.inject({ kind: "reply", status: 500, path: /rename|start/, times: Infinity });
  sim.inject({ kind: "reply", status: 500, method: "DELETE", times: Infinity });
  expect(await stack.apply(plan)).toMatchObject({ outcome: "failed" });
  sim.clearFaults();
}

const DUMP = {
  container: "shop",
  engine: "postgresql",
  file: "/data/coolify/backups/databases/team-0/db-shop/pg-dump-postgres-1.dmp",
};

/** Leaves a dump with fewer rows than the database has. */
function dumpShop({ files }) {
  const data = new StoredData(files, "orders");
  data.setTables("postgres", { orders: 1 });
  files.write(DUMP.file, data.dump("postgresql", "postgres"));
  data.setTables("postgres", { orders: 2 });
}

function testDump(sim, run) {
  dumpShop(sim);
  return run("test_dump", DUMP);
}

const withoutRandomName = (volume) => volume?.replace(/^[0-9a-f]{64}$/, "anonymous");

const cases = [
  ["test_dump", DUMP, { irreversible, given: dumpShop }],
  ["copy_dump", { ...SHOP, file: DUMP.file, from: "main" }, { planned, repeat: "resends", given: dumpShop }],
  ["load_dump", DUMP, { planned, repeat: "resends", given: dumpShop }],
  ["remove_dump_job", { ...SHOP, job: "drill" }, { irreversible, given: testDump }],
  ["start_container", { container: "old" }],
  ["stop_container", SHOP],
  ["restart_container", SHOP, { irreversible, stateless }],
  ["start_compose_project", BLOG, { given: stopBlog }],
  ["stop_compose_project", BLOG, { planned }],
  ["restart_compose_project", BLOG, { planned, irreversible, stateless }],
  ["connect_network", { ...SHOP, network: "spare", aliases: ["store"] }],
  ["disconnect_network", { ...SHOP, network: "back" }, { planned }],
  ["run_command", { ...SHOP, command: ["printenv", "DB_PASSWORD"] }, { planned, irreversible, stateless }],
  [
    "set_database_password",
    { ...LOGIN, password: "second-password" },
    { planned, runsCommands: true, repeat: "resends", given: addPostgres },
  ],
  ["copy_volume", { volume: "loose", from: "main", name: "copy" }, { planned }],
  ["prune_unused", {}, { planned, irreversible }],
  ["prune_unused", { categories: ["volumes", "unused_images"] }, { planned, irreversible }],
  ["remove_container", { container: "old" }, { planned, irreversible }],
  ["remove_volume", { volume: "loose" }, { planned, irreversible }],
  ["remove_image", { image: "tool:1" }, { planned, irreversible }],
  ["remove_network", { network: "spare" }, { planned, irreversible }],
  ["update_container", SHOP, { planned }],
  ["update_compose_service", { ...BLOG, service: "web" }, { planned }],
  ["resume_update", SHOP, { planned, irreversible, given: interruptUpdate }],
];

await describeProvider("docker", {
  async start() {
    const sim = await startTestDocker();
    sim.addContainer({
      name: "shop",
      image: "shop:1",
      env: { DB_PASSWORD: PASSWORD },
      volumes: ["orders:/data"],
      networks: { front: ["www"], back: ["api"] },
      restart: "always",
    });
    sim.addContainer({ name: "old", state: "exited" });
    for (const name of ["web-1", "web-2", "store-1"]) {
      const service = name.slice(0, -2);
      sim.addContainer({
        name: `blog-${name}`,
        image: `${service}:1`,
        compose: { project: "blog", service },
      });
    }
    for (const name of ["shop:1", "web:1"]) sim.publish(name, { env: { VERSION: "2" } });
    sim.addImage("tool:1");
    sim.addNetwork("spare");
    sim.addVolume("loose");
    sim.state.buildCacheSize = 1000;
    return { sim, connection: sim.connection };
  },
  state: ({ state, files }) => ({
    tables: new StoredData(files, "orders").tables,
    containers: sortByJson(
      // The helper of `load_dump` stays until a workflow's next step, or the undo, removes it.
      state.containers
        .filter(({ name }) => name !== "stackhand-restore-shop")
        .map(({ id, name, status, imageId, config, hostConfig, mounts, endpoints }) => ({
          name,
          status,
          imageId,
          variables: config.Env.toSorted(),
          restart: hostConfig.RestartPolicy,
          volumes: mounts.map(({ volume, target }) => [withoutRandomName(volume), target]),
          aliases: Object.fromEntries(
            [...endpoints].map(([network, { Aliases }]) => [
              network,
              (Aliases ?? []).filter((alias) => !id.startsWith(alias)),
            ]),
          ),
        })),
    ),
    // An image without a tag is left out, since the undo of an update leaves the newer one on the host.
    tags: Object.fromEntries(state.images.flatMap(({ id, tags }) => tags.map((tag) => [tag, id]))),
    acceptsOldPassword: state.acceptsOldPassword?.(),
    networks: state.networks.map(({ name }) => name),
    volumes: state.volumes.map(({ name }) => withoutRandomName(name)),
  }),
  volatile: [],
  secrets: [PASSWORD],
  checkRequests(requests, { id }) {
    const ownsVolumes = /_dump|copy_volume/.test(id);
    const forced = requests.filter(({ query }) => "force" in query || ("v" in query && !ownsVolumes));
    expect(forced, "requests that force a deletion, or delete volumes with a container").toEqual([]);
  },
  cases,
});
