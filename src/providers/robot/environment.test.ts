import { expect, test } from "vitest";
import { configure } from "../../../test/support/stack.ts";
import { resolveAccess } from "../../config/credentials.ts";
import { loadConfig } from "../../config/load.ts";
import { providers } from "../registry.ts";

const PAIR = { HETZNER_ROBOT_USER: " #ws+one ", HETZNER_ROBOT_PASSWORD: "hunter2" };
const load = (env, connections = {}) => loadConfig(configure(connections, { env }), providers).connections;

test("each pair makes a connection", () => {
  const second = { HETZNER_ROBOT_USER_OLD_DC: "#ws+two", HETZNER_ROBOT_PASSWORD_OLD_DC: "p" };
  expect(load({ ...PAIR, ...second, HETZNER_ROBOT_ENDPOINT: "http://127.0.0.1:1/" })).toMatchObject([
    {
      name: "robot",
      url: "http://127.0.0.1:1",
      user: "#ws+one",
      credential: { name: "HETZNER_ROBOT_PASSWORD" },
    },
    { name: "robot-old-dc", user: "#ws+two", credential: { name: "HETZNER_ROBOT_PASSWORD_OLD_DC" } },
  ]);
});

test.each([
  [{ HETZNER_ROBOT_USER: "u" }, "Set HETZNER_ROBOT_PASSWORD, or unset HETZNER_ROBOT_USER."],
  [
    { ...PAIR, HETZNER_ROBOT_PASSWORD_X: "p" },
    "Set HETZNER_ROBOT_USER_X, or unset HETZNER_ROBOT_PASSWORD_X.",
  ],
  [{ ...PAIR, HETZNER_TOKEN_ROBOT: "t" }, "HETZNER_TOKEN_ROBOT and HETZNER_ROBOT_USER both define"],
])("%j stops start-up", (env, message) => {
  expect(() => load(env)).toThrow(message);
});

test("in the file, Robot needs a user and no other provider takes one", () => {
  expect(() => load({}, { metal: { provider: "robot", token: "p" } })).toThrow(/"user" is missing/);
  expect(() => load({}, { prod: { provider: "hetzner", token: "t", user: "u" } })).toThrow(/have no "user"/);
});

test("a password variable that the file names needs no user variable", () => {
  const metal = { provider: "robot", user: "#ws+one", tokenEnv: "HETZNER_ROBOT_PASSWORD" };
  expect(load({ HETZNER_ROBOT_PASSWORD: "p" }, { metal })).toMatchObject([{ name: "metal" }]);
  expect(load(PAIR, { metal })).toMatchObject([{ name: "metal" }]);
});

test("a password is borrowed only for its own user", () => {
  expect(load(PAIR, { robot: { provider: "robot", user: "#ws+one" } })).toMatchObject([{ origin: "file" }]);
  expect(() => load(PAIR, { robot: { provider: "robot", user: "#ws+two" } })).toThrow(/names no token/);
});

test("a password may hold what a token may not", async () => {
  const env = { ...PAIR, HETZNER_ROBOT_PASSWORD: "'größe 9" };
  expect(await resolveAccess(load(env)[0], env)).toMatchObject({ token: "'größe 9" });
});
