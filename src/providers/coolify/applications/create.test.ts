import { expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";

const PLACE = { name: "wiki", project_uuid: "content", server_uuid: "web-2" };
const REPOSITORY = {
  ...PLACE,
  git_repository: "https://github.com/example/wiki.git",
  git_branch: "main",
  build_pack: "nixpacks",
};
const CREATE = "coolify.create_public_application";
const wikis = (sim) => sim.state.applications.filter(({ name }) => name === "wiki");

test.each(["4.0.0", "4.3.11"])(
  "on %s it takes names for ids, allows for owner/repo, and can then be deployed",
  async (version) => {
    const { write, call, sim } = await openDemoStack({ version });
    const result = await write(CREATE, { ...REPOSITORY, domains: "wiki.example.com", ports_exposes: "3000" });
    expect(result).toMatchObject({ outcome: "ok", data: { domains: ["wiki.example.com"] } });
    expect(wikis(sim)).toMatchObject([
      { git_repository: expect.stringMatching(/^example\/wiki/), fqdn: "https://wiki.example.com" },
    ]);
    expect((await call(result.next[0].tool, result.next[0].args)).outcome).toBe("ok");
  },
);

test("after a lost reply the new application is not confused with an older one of the same name, and is not created twice", async () => {
  const { write, sim } = await openDemoStack();
  await write(CREATE, REPOSITORY);
  sim.inject({ kind: "drop", mutating: true, apply: true });
  const result = await write(CREATE, REPOSITORY);
  expect(wikis(sim)).toHaveLength(2);
  expect(result).toMatchObject({ outcome: "ok", data: { ref: `apps/application/${wikis(sim)[1].uuid}` } });
});

test("its undo deletes something that can hold data, so it is planned", async () => {
  const { write, call, apply, sim } = await openDemoStack();
  const { change } = await write("coolify.create_dockerimage_application", {
    ...PLACE,
    docker_registry_image_name: "nginx:1.27",
  });
  const plan = await call("undo", { change });
  expect([plan.outcome, wikis(sim).length]).toEqual(["planned", 1]);
  expect([(await apply(plan)).outcome, wikis(sim).length]).toEqual(["ok", 0]);
});

test("a Dockerfile is plain text and planned, and gets the port that it exposes, where Coolify would give it 80", async () => {
  const { write, apply, sim } = await openDemoStack();
  const dockerfile = "FROM nginx\nEXPOSE 8080\n# größer";
  const plan = await write("coolify.create_dockerfile_application", { ...PLACE, dockerfile });
  expect(plan.outcome).toBe("planned");
  expect((await apply(plan)).outcome).toBe("ok");
  expect(wikis(sim)[0]).toMatchObject({ dockerfile, ports_exposes: "8080" });
});

test.each([
  { start_command: "node server.js" },
  { custom_docker_run_options: "--privileged" },
  { build_pack: "dockercompose" },
  { ports_mappings: "5432:5432" },
  { domains: "shop.example.com", force_domain_override: true },
])("%j makes it a plan", async (settings) => {
  const { write } = await openDemoStack();
  expect((await write(CREATE, { ...REPOSITORY, ...settings })).outcome).toBe("planned");
});

test("a domain in use and a server with two destinations each fail, and say how to fix it", async () => {
  const { write, sim } = await openDemoStack();
  expect(await write(CREATE, { ...REPOSITORY, domains: "https://shop.example.com" })).toMatchObject({
    outcome: "failed",
    reason: "conflict",
    message: expect.stringContaining('used by application "shop"'),
  });
  sim.addDestination(sim.server("web-2"), "second");
  expect((await write(CREATE, REPOSITORY)).message).toContain("Pass destination_uuid");
  expect(wikis(sim)).toEqual([]);
});

test.each([{ build_pack: "dockercompose" }, { build_pack: "static" }, { is_static: true }])(
  "with %j, a port that Coolify would not use gives way to 80, and the result says so",
  async (settings) => {
    const { write, apply, sim } = await openDemoStack();
    const first = await write(CREATE, { ...REPOSITORY, ...settings, ports_exposes: "3000" });
    const result = first.outcome === "planned" ? await apply(first) : first;
    expect([result.outcome, wikis(sim)[0].ports_exposes]).toEqual(["ok", "80"]);
    expect(JSON.stringify(result)).toContain("ports_exposes is not used");
  },
);
