import { describe, expect, test } from "vitest";
import { startTestDocker } from "./support/docker.ts";
import { cliWithInput, scratchHome } from "./support/home.ts";
import { atTerminal, hasPseudoTerminal } from "./support/terminal.ts";

const CONFIG = ".config/stackhand/config.json";
const UP = "\u001b[A";
const context = (Name, Host) => JSON.stringify({ Name, Metadata: {}, Endpoints: { docker: { Host } } });

function setUp(variables = {}) {
  const home = scratchHome({
    ".docker/contexts/meta/a1/meta.json": context("prod", "ssh://deploy@prod.example.com"),
    ".docker/contexts/meta/b2/meta.json": context("secure", "tcp://127.0.0.1:1"),
    ".docker/contexts/tls/b2/docker/ca.pem": "",
    ".docker/contexts/meta/c3/meta.json": context("open", "tcp://open.example.com:2375"),
    ".docker/contexts/meta/d4/meta.json": "{ cut off",
    ".docker/contexts/meta/.DS_Store": "",
  });
  const env = { ...home.env, ...variables };
  const init = (...flags) => cliWithInput(["init", "--provider", "docker", ...flags], env, "");
  return { ...home, env, init, saved: () => JSON.parse(home.read(CONFIG)).connections.docker };
}

test("without a terminal, the known engines are offered and none is chosen", async () => {
  const { init, list } = setUp({ DOCKER_HOST: "ssh://me@here.example.com" });
  const before = list();
  const { code, stdout } = await init("--yes");
  expect(code).toBe(1);
  expect(stdout).toContain("--docker-context default for ssh://me@here.example.com (DOCKER_HOST)");
  expect(stdout).toContain("--docker-context prod for ssh://deploy@prod.example.com");
  expect(stdout).not.toContain("open.example.com");
  expect(list()).toEqual(before);
});

test("DOCKER_HOST is tested with reads, and added with a word on root", async () => {
  const sim = await startTestDocker();
  const { init, saved } = setUp({ DOCKER_HOST: sim.connection.url });
  expect(await init("--docker-context", "default")).toMatchObject({
    code: 0,
    stdout: expect.stringContaining("root on its host"),
  });
  expect(saved()).toEqual({ provider: "docker", url: sim.connection.url });
  expect(new Set(sim.requests.map(({ method }) => method))).toEqual(new Set(["GET"]));
});

test.each([
  ["secure", {}, ".docker/contexts/tls/b2/docker/cert.pem does not exist"],
  ["default", { DOCKER_HOST: "127.0.0.1:1", DOCKER_TLS_VERIFY: "1" }, ".docker/cert.pem does not exist"],
  ["default", { DOCKER_HOST: "tcp://127.0.0.1:1", DOCKER_CERT_PATH: "/no/certs" }, "/no/certs/cert.pem"],
  ["open", {}, "without TLS"],
  ["prd", {}, "open, prod, secure"],
  ["prod", { DOCKER_CONFIG: "/no/config" }, 'No Docker context "prod"'],
])("the context %s with %j is refused", async (name, variables, cause) => {
  const result = await setUp(variables).init("--docker-context", name, "--no-check");
  expect(result).toMatchObject({ code: 1, stdout: expect.stringContaining(cause) });
});

describe.skipIf(!hasPseudoTerminal)("at a terminal", () => {
  const args = ["init --provider docker --name docker --no-check"];

  test("a context is chosen from a list, and the warning comes before the capability", async () => {
    const { env, saved } = setUp();
    const { stdout } = await atTerminal(args, env, ["Another address", "\r"], ["How much", "\r"]);
    expect(stdout).toMatch(/root on its host.*How much/s);
    expect(saved().url).toBe("ssh://deploy@prod.example.com");
  });

  test("another machine over TCP needs certificates", async () => {
    const { env, saved } = setUp();
    const { stdout } = await atTerminal(
      args,
      env,
      ["Another address", `${UP}\r`],
      ["The address", "tcp://box.example.com\r"],
      ["The folder with ca.pem", "\r"],
      ["anyone on the network", "/no/certs\r"],
    );
    expect(stdout).toContain("/no/certs/cert.pem does not exist");
    expect(saved).toThrow();
  });
});
