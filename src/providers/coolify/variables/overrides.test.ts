import { expect, test } from "vitest";
import { SITE_IMAGE } from "../../../../test/support/site.ts";
import { BCRYPT, openWorkloads } from "../../../../test/support/variables.ts";

const FILE = {
  web: {
    environment: [
      "SERVICE_URL_WEB_3000",
      "DB_PASS=$SERVICE_PASSWORD_DB",
      `TOKEN=\${SERVICE_PASSWORD_API}`,
      "MODE=fixed",
      `TITLE=\${TITLE:-Blog}`,
      `RENAMED=\${ORIGINAL}`,
    ],
  },
  db: { image: "postgres:16-alpine", environment: ["POSTGRES_PASSWORD=$SERVICE_PASSWORD_DB"] },
};

test.each([
  ["service", "SERVICE_URL_WEB", "urls in coolify.update_service", FILE],
  ["service", "SERVICE_FQDN_WEB_3000", "urls in coolify.update_service", FILE],
  ["service", "COOLIFY_URL", "urls in coolify.update_service", FILE],
  ["service", "SERVICE_NAME_WEB", "another name", FILE],
  ["service", "TOKEN", "Set SERVICE_PASSWORD_API instead", FILE],
  ["service", "MODE", `Write MODE=\${MODE}`, FILE],
  ["service", "RENAMED", "its own value for it in web", FILE],
  ["composeApplication", "SERVICE_URL_OTHER", "docker_compose_domains", FILE],
  ["composeApplication", "MODE", "in the repository", FILE],
  ["database", "POSTGRES_PASSWORD", "coolify.update_database", "postgresql"],
  ["database", "POSTGRES_DB_SUFFIX", "leaves out its own POSTGRES_DB", "postgresql"],
  ["database", "MYSQL_ROOT_PASSWORD", "mysql_root_password", "mysql"],
  ["database", "REDIS_PASSWORD", "keydb_password", "keydb"],
  ["image", "NIXPACKS_NODE_VERSION", "build pack nixpacks", {}],
])("%s: %s would have no effect, and is refused with the way that works", async (kind, key, way, shape) => {
  const { make, setEnv } = await openWorkloads();
  const workload = await make[kind](shape);
  expect(await setEnv(workload, { FINE: "1", [key]: "mine" })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining(way),
    data: { refused: [key] },
  });
  expect(workload.sim.envs.filter(({ value }) => value === "1" || value === "mine")).toEqual([]);
});

test.each(["service", "composeApplication"])(
  "what the file of a %s leaves to variables arrives",
  async (kind) => {
    const { make, deliver, received } = await openWorkloads();
    const workload = await make[kind](FILE);
    await deliver(workload, { SERVICE_PASSWORD_API: BCRYPT, TITLE: "$5 #1", ORIGINAL: BCRYPT });
    const wanted = { TOKEN: BCRYPT, TITLE: "$5 #1", RENAMED: BCRYPT, ORIGINAL: BCRYPT };
    expect(received(workload, wanted, "web")).toEqual(wanted);
  },
);

test("a value that Coolify copies into the file is refused, or planned, where .env would say something else", async () => {
  const { make, setEnv, deliver, received } = await openWorkloads();
  const service = await make.service(FILE);
  expect(await setEnv(service, { ORIGINAL: "it's" })).toMatchObject({
    outcome: "refused",
    message: expect.stringContaining("NAME=$NAME"),
  });
  expect((await setEnv(service, { TITLE: "it's" })).data.dangers).toEqual([
    expect.stringContaining("db would get other bytes"),
  ]);
  await deliver(service, { TITLE: "it's" });
  expect(received(service, { TITLE: "" }, "web")).toEqual({ TITLE: "it's" });
});

test("without sight of the file, a value takes the form that suits any file, or is planned", async () => {
  const { make, setEnv, deliver, received } = await openWorkloads({ abilities: ["read", "write", "deploy"] });
  const service = await make.service(FILE);
  await deliver(service, { TITLE: BCRYPT, OTHER: BCRYPT });
  expect(received(service, { TITLE: "", OTHER: "" }, "web")).toEqual({ TITLE: BCRYPT, OTHER: BCRYPT });
  expect((await setEnv(service, { NEW: "it's" })).data.dangers).toEqual([
    expect.stringContaining("cannot be read"),
  ]);
});

test("what a database reads only at its first start is planned, or refused once it runs", async () => {
  const { make, setEnv, deliver } = await openWorkloads();
  const [service, database] = [await make.service(FILE), await make.database()];
  const firstStart = {
    outcome: "planned",
    data: { dangers: [expect.stringContaining("initialises its data")] },
  };
  expect(await setEnv(service, { SERVICE_PASSWORD_DB: "{{generate}}" })).toMatchObject(firstStart);
  expect(await setEnv(database, { POSTGRES_INITDB_ARGS: "--data-checksums" })).toMatchObject(firstStart);
  await deliver(database, { TZ: "UTC" });
  expect((await setEnv(database, { POSTGRES_INITDB_ARGS: "--data-checksums" })).outcome).toBe("refused");
});

test("Redis takes a new password that is safe on its command line, and cannot do without one", async () => {
  const { sim, make, setEnv, deliver } = await openWorkloads();
  const redis = await make.database("redis");
  expect((await setEnv(redis, { REDIS_PASSWORD: "two words" })).outcome).toBe("refused");
  expect((await setEnv(redis, {}, { unset: ["REDIS_PASSWORD"] })).outcome).toBe("refused");
  await deliver(redis, { REDIS_PASSWORD: "#new-password" });
  expect((await sim.exec(redis, "redis-cli -a '#new-password' ping")).output).toContain("PONG");
});

test.each([false, true])(
  "a new password for Redis is planned (verbatim: %s), and so is its undo",
  async (verbatim) => {
    const { make, write, apply, call } = await openWorkloads();
    const { uuid } = await make.database("redis");
    const variables = { REDIS_PASSWORD: "new-password" };
    const plan = await write("coolify.set_database_variables", { uuid, variables, verbatim });
    expect([plan.outcome, plan.data.dangers]).toEqual(["planned", [expect.stringContaining("locked out")]]);
    const { change } = await apply(plan);
    const undo = await call("undo", { change });
    expect([undo.outcome, (await apply(undo)).outcome]).toEqual(["planned", "ok"]);
  },
);

test("a variable that is neither for the container nor for a build is refused", async () => {
  const { sim, make, setEnv } = await openWorkloads();
  const application = await make.image();
  sim.addEnv(application, { key: "MODE", value: "old", is_runtime: false });
  expect((await setEnv(application, { MODE: "new" })).message).toContain("is_runtime: true");
});

test.each(["SERVICE_URL_WEB", "SERVICE_PASSWORD_DB", "TOKEN"])(
  "unsetting %s, which Coolify generates again, is refused",
  async (key) => {
    const { sim, make, setEnv } = await openWorkloads();
    const service = await make.service(FILE);
    expect((await setEnv(service, {}, { unset: [key] })).outcome).toBe("refused");
    expect(sim.env(service, key)).toBeDefined();
  },
);

test.each([
  [{ environment: [`URL=db://\${KEY:?}`] }, "refused"],
  [{ image: `${SITE_IMAGE}:\${KEY?}` }, "refused"],
  [{ image: `${SITE_IMAGE}:\${KEY}` }, "ok"],
  [{ environment: [`URL=db://\${KEY}`] }, "ok"],
])("hiding a variable from the build of a compose application with %j is %s", async (web, outcome) => {
  const { make, write, call, sim } = await openWorkloads();
  const { uuid } = await make.composeApplication({ web });
  const set = (flags) =>
    write("coolify.set_application_variables", { uuid, variables: { KEY: "2.0" }, ...flags });
  expect((await set({ is_buildtime: false })).outcome).toBe(outcome);

  // Coolify agrees: with the flag forced, just these deployments fail.
  expect((await set({ is_buildtime: false, verbatim: true })).outcome).toBe("ok");
  const { change } = await call("deploy", { targets: [uuid], wait: 120 });
  sim.settle();
  expect((await call("changes", { change })).outcome).toBe(outcome === "ok" ? "ok" : "failed");
});
