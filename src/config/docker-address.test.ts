import { expect, test } from "vitest";
import { configure } from "../../test/support/stack.ts";
import { providers } from "../providers/registry.ts";
import { loadConfig } from "./load.ts";

const load = (connections, env) => loadConfig(configure(connections, { env }), providers).connections;
const parse = (url, certPath) => load({ box: { provider: "docker", url, certPath } })[0];

test.each([
  ["unix:///run/user/1000/my docker.sock", undefined, { socketPath: "/run/user/1000/my docker.sock" }],
  ["npipe:////./pipe/docker_engine", undefined, { socketPath: "//./pipe/docker_engine" }],
  ["tcp://127.0.0.1", undefined, { url: "http://127.0.0.1:2375" }],
  ["tcp://[::1]:4000/", undefined, { url: "http://[::1]:4000" }],
  ["tcp://box.example.com", "/certs", { url: "https://box.example.com:2376", certPath: "/certs" }],
  ["tcp://box.example.com:443", "/certs", { url: "https://box.example.com" }],
  [
    "ssh://box/",
    undefined,
    { url: "ssh://box", ssh: { host: "box", command: ["docker", "system", "dial-stdio"] } },
  ],
  ["ssh://me@[2001:db8::1]:2222", undefined, { ssh: { user: "me", host: "2001:db8::1", port: "2222" } }],
  [
    "ssh://me@box/run/podman/podman.sock",
    undefined,
    { ssh: { command: ["docker", "--host", "unix:///run/podman/podman.sock", "system", "dial-stdio"] } },
  ],
])("%s is understood", (url, certPath, expected) => {
  expect(parse(url, certPath)).toMatchObject(expected);
});

test.each([
  ["/var/run/docker.sock", "must start with unix://"],
  ["unix://docker.sock", "absolute path"],
  ["tcp://192.0.2.1:2375", "without TLS"],
  ["http://box.example.com", "without TLS"],
  ["tcp://127.0.0.1.example.com", "without TLS"],
  ["tcp://127.0.0.1:99999", "not a valid address"],
  ["tcp://me@127.0.0.1", "not a valid address"],
  ["ssh://me:hunter2@box", "holds a password"],
  ...["", "-oX=y", "-l@box", "me@a b", "me@$(id)", "a;b@box", "box:0", "box:x", "box/a;b", "box?x"].map(
    (rest) => [`ssh://${rest}`, "not a valid address"],
  ),
])("%s is refused", (url, cause) => {
  expect(() => parse(url)).toThrow(cause);
});

test("client certificates are refused where they would be ignored", () => {
  expect(() => parse("ssh://box", "/certs")).toThrow("only tcp:// does");
  expect(() => load({ web: { provider: "caddy", url: "http://localhost", certPath: "/c" } })).toThrow(
    'no "certPath"',
  );
});

test("only Stackhand's own variable makes a connection", () => {
  expect(load({}, { DOCKER_HOST: "ssh://box" })).toEqual([]);
  expect(
    load({}, { STACKHAND_DOCKER_HOST: "tcp://box", STACKHAND_DOCKER_CERT_PATH: "/certs" }),
  ).toMatchObject([{ name: "docker", url: "https://box:2376", certPath: "/certs" }]);
});

test("a Caddyfile's connection must be a Docker connection", () => {
  const caddy = (connection) => ({
    web: { provider: "caddy", url: "http://localhost:2019", caddyfile: { connection, path: "/Caddyfile" } },
  });
  const env = { STACKHAND_DOCKER_HOST: "ssh://box" };
  expect(load(caddy("docker"), env)).toHaveLength(2);
  expect(() => load(caddy("web"), env)).toThrow(/"web", which is not a Docker connection. .*: docker/);
  expect(() => load(caddy("box"))).toThrow("stackhand init");
});
