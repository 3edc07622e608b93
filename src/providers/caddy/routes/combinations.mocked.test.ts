import { writeFileSync } from "node:fs";
import { describe, expect, test, vi } from "vitest";
import { caddyModes, OUTSIDER, openSites } from "../../../../test/support/caddy-routes.ts";

// At its real cost, bcrypt would take half of this file's time.
vi.mock("bcryptjs", async (importOriginal) => {
  const real = await importOriginal();
  return { ...real, hashSync: (password, salt) => real.hashSync(password, salt.replace("$10$", "$04$")) };
});

const PASSWORD = "correct-horse-battery";
const auth = `ann:${PASSWORD}`;
const site = "shop.test";

const SHAPES = {
  "a bare proxy": ({ port, app }) => `http://shop.test:${port} {\n\treverse_proxy ${app}\n}\n`,
  "handle blocks and a redirect": ({ port, app }) => `http://shop.test:${port} {
	log
	header X-Frame-Options DENY
	encode gzip
	# The old address
	redir /old /new 301
	handle_path /docs/* {
		respond "docs
  on two lines"
	}
	handle {
		reverse_proxy ${app}
	}
}
`,
  "a proxy and compression from a snippet": ({ port, app }) =>
    `(app) {\n\tencode gzip\n\treverse_proxy {args.0}\n}\nhttp://shop.test:${port} {\n\timport app ${app}\n}\n`,
  "a rewrite, from a snippet": ({ port, app }) => `(single_page) {
	encode gzip
	@page not path /
	rewrite @page /
}
http://shop.test:${port} {
	import single_page
	reverse_proxy ${app}
}
`,
  "a redirect, and a snippet with a log": ({ port, app }) => `(common) {
	log
	encode gzip
	header X-Frame-Options DENY
}
http://shop.test:${port} {
	import common
	root * /srv
	redir /old /new
	reverse_proxy ${app}
}
`,
  "a handle in a wildcard": ({ port, app }) => `http://*.test:${port} {
	@shop host shop.test
	handle @shop {
		redir /old /new
		reverse_proxy ${app}
	}
	handle {
		respond other
	}
}
`,
  "the only site, without a name or braces": ({ port, app }) =>
    `:${port}\nencode gzip\nreverse_proxy ${app}\n`,
  "a route block, with CRLF and spaces": ({ port, app }) =>
    `http://shop.test:${port} {\r\n  route {\r\n    redir /old /new\r\n    reverse_proxy ${app}\r\n  }\r\n}`,
};

const SETTINGS = {
  allow: [
    () => ["set_allow_list", { addresses: ["127.0.0.1", "2001:db8::/32"] }],
    () => ["set_allow_list", { addresses: [] }],
  ],
  maintenance: [
    () => ["set_maintenance", { maintenance: true }],
    () => ["set_maintenance", { maintenance: false }],
  ],
  login: [() => ["set_login", { user: "ann", password: PASSWORD }], () => ["remove_login", {}]],
  path: [
    ({ api }) => ["set_path_proxy", { path: "/api", to: api, strip_prefix: true }],
    () => ["remove_path_proxy", { path: "/api" }],
  ],
};

const NAMES = Object.keys(SETTINGS);
const PATHS = ["/", "/old", "/docs/a", "/api", "/api/users", "/apix"];

/** A site whose settings `toggle` turns on and off. Each call checks every path for every visitor. */
async function watchSite(stack, id = site) {
  const { caddy, write, apply, visit, text } = stack;
  const answers = (options) => Promise.all(PATHS.map((path) => visit(site, path, options)));
  const snapshot = async () => ({ config: await caddy.config(), file: text() });
  const [original, start] = [await answers(), await snapshot()];

  /** Takes the names of the settings that are on, and returns those that are on afterwards. */
  const toggle = async (before, name) => {
    const on = NAMES.filter((each) => before.includes(each) !== (each === name));
    const [operation, args] = SETTINGS[name][on.includes(name) ? 0 : 1](stack);
    const first = await write(`caddy.${operation}`, { site: id, ...args });
    const result = first.outcome === "planned" ? await apply(first) : first;
    const label = `${operation} with [${before}] on: ${result.message}\n${text()}`;
    expect(result.outcome, label).toBe("ok");

    const routed = on.includes("path") ? original.toSpliced(3, 2, "api /", "api /users") : original;
    const unless = (setting, status, otherwise) =>
      on.includes(setting) ? PATHS.map(() => status) : otherwise;
    const member = unless("maintenance", 503, routed);
    const anonymous = unless("maintenance", 503, unless("login", 401, routed));
    expect([await answers({ auth }), await answers(), await answers({ from: OUTSIDER })], label).toEqual([
      member,
      anonymous,
      unless("allow", 403, anonymous),
    ]);
    if (on.length === 0) expect(await snapshot(), label).toEqual(start);
    return on;
  };
  return { toggle, snapshot };
}

async function turnAllOnAndOff(stack, { mode }, order, id) {
  const { toggle } = await watchSite(stack, id);
  let on = [];
  for (const name of [...order, ...order]) {
    on = await toggle(on, name);
    if (on.length === NAMES.length && mode === "Caddyfile") await stack.caddy.reload();
  }
}

const newest = caddyModes.slice(-2);
/** Only a Caddyfile's order of directives depends on the version. */
const setups = caddyModes.filter((setup) => setup.mode === "Caddyfile" || newest.includes(setup));

// A request from a second loopback address only works on Linux.
describe.runIf(process.platform === "linux")("allow-list, maintenance, login and path", () => {
  // An edit depends only on the config and the file, so trying each setting once from each state covers every order.
  test.each(setups.slice(-1))("in every order, through the $mode", { timeout: 240_000 }, async (setup) => {
    const stack = await openSites(setup, SHAPES["handle blocks and a redirect"]);
    const { toggle, snapshot } = await watchSite(stack);
    const keyOf = (state) => JSON.stringify(state).replace(/\$2a\$[\w$./]+/g, "HASH");
    const seen = new Set([keyOf(await snapshot())]);
    const explore = async (before, state) => {
      for (const name of NAMES) {
        writeFileSync(stack.caddy.file, state.file);
        await stack.caddy.admin("POST", "/load", state.config);
        const on = await toggle(before, name);
        const next = await snapshot();
        if (seen.has(keyOf(next))) continue;
        seen.add(keyOf(next));
        await explore(on, next);
      }
    };
    await explore([], await snapshot());
    expect(seen.size).toBeGreaterThanOrEqual(2 ** NAMES.length);
  });

  describe.each(setups)("Caddy $version, through its $mode", (setup) => {
    test.each(Object.keys(SHAPES))("on %s", async (shape) => {
      const stack = await openSites(setup, SHAPES[shape]);
      const order =
        (Object.keys(SHAPES).indexOf(shape) + setups.indexOf(setup)) % 2 ? NAMES.toReversed() : NAMES;
      await turnAllOnAndOff(stack, setup, order, stack.text().includes(site) ? site : "srv0/_any");
    });

    test("on a site that expose made", async () => {
      const stack = await openSites(setup, ({ port }) => `http://other.test:${port} {\n\trespond other\n}\n`);
      await stack.settle(await stack.expose(site, stack.app));
      await turnAllOnAndOff(stack, setup, NAMES);
    });
  });
});
