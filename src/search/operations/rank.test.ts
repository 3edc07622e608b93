import { readFileSync } from "node:fs";
import { expect, test } from "vitest";
import { providers } from "../../providers/registry.ts";
import { allStackOperations } from "../../tools/batch.ts";
import { searchOperations } from "./rank.ts";
import { shortSignature } from "./signature.ts";

const loaded = await Promise.all(providers.map((provider) => provider.load()));
const operations = [...loaded.flatMap((provider) => provider.operations), ...allStackOperations];
const idsFor = (query) => searchOperations(operations, query).map(({ id }) => id);

test.each([
  ["everyday words", "get rid of a database", "coolify.delete_database"],
  ["a whole job", "get rid of an app", "stack.retire_app"],
  ["a job before its main step", "change server type", "stack.resize_server"],
  ["a step whose provider is named", "add a redirect in caddy", "caddy.add_redirect"],
  ["a verb in two parts", "turn a cloud server's backups off", "hetzner.disable_server_backup"],
  ["a question", "is the dedicated server cancelled", "robot.get_server_cancellation"],
  ["a polite opening", "how do I restart a database", "coolify.restart_database"],
  ["swapped letters", "restrat application", "coolify.restart_application"],
  ["joined words", "remove proxyhost", "caddyui.delete_proxy_host"],
  ["a variable's name", "set SESSION_TTL on an app", "coolify.set_application_variables"],
  ["an argument's name", "change the health check path of an app", "coolify.update_application"],
])("understands %s", (_, query, id) => {
  expect(idsFor(query)[0]).toBe(id);
});

test("a redirect from www finds Coolify's setting beside the proxies' operations", () => {
  expect(idsFor("redirect www to the apex").slice(0, 5)).toContain("coolify.update_application");
});

test("the words of an id find it among the first five", () => {
  const lost = operations.filter(({ id }) => !idsFor(id.replace(/[._]/g, " ")).slice(0, 5).includes(id));
  expect(lost.map(({ id }) => id)).toEqual([]);
});

test("ranks the tuning queries as well as the benchmark asks", () => {
  const queries = JSON.parse(readFileSync("bench/search/tuning.json", "utf8"));
  const ranks = queries.map(({ query, expected }) => idsFor(query).findIndex((id) => expected.includes(id)));
  expect(ranks.filter((rank) => rank === 0).length / ranks.length).toBeGreaterThan(0.75);
  expect(ranks.filter((rank) => rank >= 0 && rank < 5).length / ranks.length).toBeGreaterThan(0.95);
});

test.each(["", "the of a", "zzzzqqq", "constructor __proto__", "🙂"])("finds nothing for %j", (query) => {
  expect(idsFor(query)).toEqual([]);
});

test("a long signature keeps what is required and what was asked about, and counts the rest", () => {
  const { args } = operations.find(({ id }) => id === "coolify.update_application");
  const signature = shortSignature(args, "set a memory limit");
  expect(signature).toMatch(/^uuid, limits_memory\?.*, \+\d+ optional$/);
  expect(signature.length).toBeLessThan(200);
});
