import { spawnSync } from "node:child_process";
import { readFileSync } from "node:fs";
import { join } from "node:path";
import { expect, onTestFinished } from "vitest";
import { startCaddyUi } from "../../sandbox/caddyui/index.ts";
import { openStack, scratchDir } from "./stack.ts";

/** Probes would go to ports 80 and 443, which no test owns. */
const NO_PROBES = { STACKHAND_PROBES: "off" };

export async function startTestCaddyUi(options) {
  const sim = await startCaddyUi(options);
  onTestFinished(() => sim.close());
  return sim;
}

/**
 * An empty CaddyUI behind a connection named `edge`. Operations are given without `caddyui.`.
 * `scope` and `role` choose the token.
 */
export async function openCaddyUi({ scope, role, settings, env = NO_PROBES, ...options } = {}) {
  const sim = await startTestCaddyUi(options);
  const user = role && sim.addUser({ role, groups: ["team"] });
  const connection = { provider: "caddyui", url: sim.url, token: sim.addToken(scope, user), ...settings };
  const stack = openStack({ edge: connection }, { env });
  const write = (name, args, more) => stack.write(`caddyui.${name}`, args, more);
  const settle = (result) => (result.outcome === "planned" ? stack.apply(result) : result);
  return {
    ...stack,
    sim,
    user,
    write,
    read: (name, args, more) => stack.read(`caddyui.${name}`, args, more),
    /** Writes, and applies the plan if there is one. */
    run: async (name, args) => settle(await write(name, args)),
    control: (action, ...targets) => stack.call("control", { action, targets }),
    writes: () => sim.requests.filter(({ mutating }) => mutating),
  };
}

/** The arguments of a proxy host whose backend exists only in the simulator. */
export function hostArgs(domains, more) {
  return { domains, forward_host: "app", forward_port: 3000, ...more };
}

/** A Caddy route that answers for a domain with the domain's name. */
export function textRoute(domain) {
  return { match: [{ host: [domain] }], handle: [{ handler: "static_response", body: domain }] };
}

/** A self-signed certificate and its key, made afresh so that the repository holds no key. */
export function makeCertificate(domain, days = 90) {
  const dir = scratchDir();
  const [cert, key] = [join(dir, "cert.pem"), join(dir, "key.pem")];
  const request = spawnSync("openssl", [
    ..."req -new -nodes -newkey ec -pkeyopt ec_paramgen_curve:prime256v1".split(" "),
    ...["-subj", `/CN=${domain}`, "-addext", `subjectAltName=DNS:${domain}`, "-keyout", key],
  ]);
  // Unlike `req`, `x509` takes -1 days, for a certificate that has expired.
  const signing = `x509 -req -copy_extensions copy -days ${days}`.split(" ");
  const { status } = spawnSync("openssl", [...signing, "-key", key, "-out", cert], { input: request.stdout });
  expect(status, "openssl makes the test certificates").toBe(0);
  return { cert_pem: readFileSync(cert, "utf8"), key_pem: readFileSync(key, "utf8") };
}

/**
 * The fault table counts every mutating request as a send of the write, and takes any path with "servers" in it for
 * an id that escaped. These two fixed routes are neither; the provider's own tests count them.
 */
const ROUTINE = ["POST /caddy/reload", "GET /api/v1/servers"];

export async function caddyUiSubject(secret) {
  const sim = await startTestCaddyUi();
  const host = sim.addProxyHost({ domains: "shop.test" });
  const proxy = { handler: "reverse_proxy", headers: { request: { set: { "X-Chosen-By-User": [secret] } } } };
  const route = sim.addRawRoute({
    route: { match: [{ host: ["raw.test"] }], handle: [{ ...proxy, upstreams: [{ dial: "raw:80" }] }] },
    caddyfile_src: `raw.test {\n  reverse_proxy raw:80 {\n    header_up X-Chosen-By-User ${secret}\n  }\n}`,
  });
  await sim.sync();
  return {
    sim: {
      ...sim,
      get requests() {
        return sim.requests.filter(({ method, path }) => !ROUTINE.includes(`${method} ${path}`));
      },
    },
    connection: { provider: "caddyui", url: sim.url, token: sim.token },
    kind: "proxy_host",
    read: ["find", { kind: "proxy_host" }],
    write: ["write_operation", { operation: "caddyui.create_proxy_host", args: hostArgs("new.test") }],
    applied: async () => sim.liveDomains().includes("new.test"),
    showSecret: [
      ["get", { target: `up/raw_route/${route.id}`, view: "full" }],
      ["read_operation", { operation: "caddyui.get_raw_route", args: { id: route.id } }],
    ],
    withId: (id) => ["get", { target: `up/proxy_host/${id}` }],
    readWhole: ["get", { target: `up/proxy_host/${host.id}`, view: "full" }],
    hugeBody: (text) => ({ id: host.id, domains: host.domains, custom_field: text }),
    grow: async (count) => {
      for (let index = 0; index < count; index++) sim.addProxyHost({ domains: `site-${index}.test` });
    },
  };
}
