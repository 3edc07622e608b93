import { describe, expect, test } from "vitest";
import { caddyModes, OUTSIDER, openSites } from "../../../../test/support/caddy-routes.ts";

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

function ordersOf(names) {
  if (names.length === 0) return [[]];
  return names.flatMap((name) =>
    ordersOf(names.filter((other) => other !== name)).map((rest) => [name, ...rest]),
  );
}

const ORDERS = ordersOf(Object.keys(SETTINGS));
const PATHS = ["/", "/old", "/docs/a", "/api", "/api/users", "/apix"];

/** Turns the settings on in one order and off in the same, and checks every path for every visitor after each step. */
async function walkThrough(stack, order, id = site) {
  const { caddy, change, visit, text } = stack;
  const [config, file] = [await caddy.config(), text()];
  const answers = (options) => Promise.all(PATHS.map((path) => visit(site, path, options)));
  const original = await answers();
  const on = new Set();
  for (const name of [...order, ...order]) {
    const [operation, args] = SETTINGS[name][on.has(name) ? 1 : 0](stack);
    if (!on.delete(name)) on.add(name);
    await change(operation, { site: id, ...args }).catch((error) =>
      expect.fail(`${order} at ${operation}: ${error.message}\n${text()}`),
    );

    const routed = on.has("path") ? original.toSpliced(3, 2, "api /", "api /users") : original;
    const unless = (setting, status, otherwise) => (on.has(setting) ? PATHS.map(() => status) : otherwise);
    const member = unless("maintenance", 503, routed);
    const anonymous = unless("maintenance", 503, unless("login", 401, routed));
    expect(
      [await answers({ auth }), await answers(), await answers({ from: OUTSIDER })],
      `${order} after ${operation}:\n${text()}`,
    ).toEqual([member, anonymous, unless("allow", 403, anonymous)]);
  }
  expect(await caddy.config()).toEqual(config);
  expect(text()).toBe(file);
}

// A request from a second loopback address only works on Linux.
describe.runIf(process.platform === "linux").each(caddyModes)(
  "Caddy $version, through its $mode",
  (setup) => {
    test.each(Object.keys(SETTINGS))(
      "every order that starts with %s",
      { timeout: 240_000 },
      async (first) => {
        const stack = await openSites(setup, SHAPES["handle blocks and a redirect"]);
        for (const order of ORDERS.filter(([name]) => name === first)) await walkThrough(stack, order);
      },
    );

    test.each(Object.keys(SHAPES))("all four on %s", { timeout: 120_000 }, async (shape) => {
      const stack = await openSites(setup, SHAPES[shape]);
      const id = stack.text().includes(site) ? site : "srv0/_any";
      for (const order of [ORDERS[0], ORDERS.at(-1)]) await walkThrough(stack, order, id);
    });

    test("all four on a site that expose made", { timeout: 120_000 }, async () => {
      const stack = await openSites(setup, ({ port }) => `http://other.test:${port} {\n\trespond other\n}\n`);
      await stack.settle(await stack.expose(site, stack.app));
      await walkThrough(stack, ORDERS[9]);
    });
  },
);
