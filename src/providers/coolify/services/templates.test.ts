import { expect, test } from "vitest";
import { openDemoStack } from "../../../../test/support/demo-stack.ts";
import { rowsOf } from "../../../../test/support/stack.ts";
import { searchTemplates } from "./template-index.ts";

const SEARCH = "coolify.search_service_templates";
const PLACE = { project_uuid: "webshop", server_uuid: "web-1", environment_name: "production" };

test.each([
  ["web analytics", "umami"],
  ["an uptime monitor", "uptime-kuma"],
  ["UptimeKuma", "uptime-kuma"],
  ["wordpres", "wordpress-with-mysql"],
  ["self-hosted password manager", "vaultwarden"],
  ["error tracking", "glitchtip"],
])("%s finds %s among the first three", (query, type) => {
  expect(searchTemplates(query).slice(0, 3)).toContainEqual(expect.objectContaining({ type }));
});

test("a read-only token finds templates, and sees which are installed", async () => {
  const { read, writes } = await openDemoStack({ abilities: ["read"] });
  const { data, message } = await read(SEARCH, { query: "analytics" });
  expect(rowsOf(data)).toContainEqual(expect.objectContaining({ type: "umami", installed_as: "analytics" }));
  expect(message).toContain("coolify.create_service");
  expect(await read(SEARCH, { query: "xyzzy" })).toMatchObject({
    reason: "not_found",
    message: expect.stringContaining("docker_compose_raw"),
  });
  expect(writes()).toEqual([]);
});

test("a template that was found can be installed", async () => {
  const { read, write, sim } = await openDemoStack();
  const [{ type }] = rowsOf((await read(SEARCH, { query: "newsletter" })).data);
  const result = await write("coolify.create_service", {
    ...PLACE,
    type,
    name: "news",
    instant_deploy: true,
  });
  expect([result.outcome, sim.service("news").service_type], result.message).toEqual(["ok", "listmonk"]);
});

test.each([
  ["wordpress", /nearest that it has: wordpress-with-mariadb, wordpress-with-mysql/],
  ["umamy", /nearest that it has: umami/],
  ["xyzzy-qq", /Search for one by its purpose/],
])("the unknown type %s is answered with what the instance has", async (type, fix) => {
  const { write } = await openDemoStack();
  expect(await write("coolify.create_service", { ...PLACE, type })).toMatchObject({
    outcome: "failed",
    reason: "not_found",
    message: expect.stringMatching(fix),
    next: [{ args: { operation: SEARCH } }],
  });
});
