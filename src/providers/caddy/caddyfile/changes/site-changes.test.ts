import { readFileSync } from "node:fs";
import { describe, expect, test } from "vitest";
import { caddyPrograms } from "../../../../../test/support/caddy.ts";
import { proposals, useCaddyfileEditor } from "../../../../../test/support/caddyfile-editor.ts";
import { PASSWORD_HASH } from "../../../../../test/support/caddyfiles.ts";

const { addProxy, addRedirect, updateProxy, updateRedirect, removeSite } = proposals;

/** A block whose lines are indented with tabs. A line may be another block. */
const block = (head, ...lines) =>
  `${head} {\n${lines.map((line) => `${line.trimEnd().replace(/^(?=.)/gm, "\t")}\n`).join("")}}\n`;
const site = (name, backend = "app:3000") => block(name, `reverse_proxy ${backend}`);
const file = (...blocks) => blocks.join("\n");
const options = (...lines) => block("", ...lines).trimStart();

const LOGIN = block("basicauth", `admin ${PASSWORD_HASH}`);
const LOG = block("log", "output file /var/log/caddy/a.log");
const EMAIL = options("email admin@example.com");

/** Each row has a Caddyfile, a change, and the Caddyfile afterwards. */
const EDITS = [
  [
    "a name among the handles of a wildcard",
    block(
      "*.x.test",
      "tls /c.pem /k.pem",
      "@a host a.x.test",
      site("handle @a"),
      "",
      block("handle", "abort"),
    ),
    addProxy("b.x.test", "app:3000"),
    block(
      "*.x.test",
      "tls /c.pem /k.pem",
      "@a host a.x.test",
      site("handle @a"),
      "",
      "@b host b.x.test",
      site("handle @b"),
      "",
      block("handle", "abort"),
    ),
  ],
  [
    "the directives that use a host matcher",
    block("*.x.test", "@a host a.x.test", "header @a X-A b", "reverse_proxy @a app:1"),
    addRedirect("a.x.test", "https://b.test"),
    block("*.x.test", "@a host a.x.test", block("handle @a", "redir https://b.test{uri} 302")),
  ],
  [
    "a site beside a catch-all on another port",
    block(":8080", "abort"),
    addProxy("a.test", "app:3000"),
    file(block(":8080", "abort"), site("http://a.test:8080")),
  ],
  [
    "a site beside on-demand TLS",
    block(":443", block("tls internal", "on_demand"), "reverse_proxy app:1"),
    addProxy("a.test", "app:3000"),
    file(block(":443", block("tls internal", "on_demand"), "reverse_proxy app:1"), site("a.test")),
  ],
  [
    "the first site",
    "# No sites yet\n",
    addProxy("a.test", "app:3000"),
    file("# No sites yet\n", site("a.test")),
  ],
  [
    "a public site",
    file(EMAIL, site("a.example.com")),
    addProxy("b.example.com", "https://b.internal"),
    file(EMAIL, site("a.example.com"), site("b.example.com", "https://b.internal:443")),
  ],
  [
    "an internal name beside public ones",
    file(EMAIL, site("a.example.com")),
    addProxy("b.localhost", "app:3000"),
    file(EMAIL, site("a.example.com"), site("b.localhost")),
  ],
  [
    "a public name beside an internal one",
    block("a.example.com", "tls internal"),
    addProxy("b.example.com", "app:3000"),
    file(block("a.example.com", "tls internal"), site("b.example.com")),
  ],
  [
    "a public name beside localhost",
    site("localhost"),
    addProxy("b.example.com", "app:3000"),
    file(site("localhost"), site("b.example.com")),
  ],
  [
    "a name beside one with its own email",
    block("a.example.com", "tls me@example.com"),
    addProxy("b.example.com", "app:3000"),
    file(block("a.example.com", "tls me@example.com"), site("b.example.com")),
  ],
  [
    "a name beside one with a log",
    block("a.example.com", LOG),
    addProxy("b.example.com", "app:3000"),
    file(block("a.example.com", LOG), site("b.example.com")),
  ],
  [
    "an international name",
    site("a.example.com"),
    addProxy("bücher.example", "unix//run/app.sock"),
    file(site("a.example.com"), site("xn--bcher-kva.example", "unix//run/app.sock")),
  ],
  [
    "a site on port 80",
    block(":80", "file_server"),
    addProxy("a.example.com", "[::1]:3000"),
    file(block(":80", "file_server"), site("http://a.example.com", "[::1]:3000")),
  ],
  [
    "a site on another HTTPS port",
    file(site("a.example.com"), site("a.example.com:8443")),
    addProxy("b.example.com", "app:3000", "srv1"),
    file(site("a.example.com"), site("a.example.com:8443"), site("b.example.com:8443")),
  ],
  [
    "a wildcard",
    site("a.example.com"),
    addProxy("*.example.com", "app:3000"),
    file(site("a.example.com"), site("*.example.com")),
  ],
  [
    "a name under an open wildcard",
    block("*.example.com", "tls /c.pem /k.pem", "reverse_proxy app:1"),
    addProxy("a.example.com", "app:3000"),
    file(block("*.example.com", "tls /c.pem /k.pem", "reverse_proxy app:1"), site("a.example.com")),
  ],
  [
    "a name inside a protected wildcard",
    block("*.example.com", LOGIN, "# The rest", site("handle", "app:1")),
    addRedirect("a.example.com", "https://b.test/x?y=1#z"),
    block(
      "*.example.com",
      LOGIN,
      "@a host a.example.com",
      block("handle @a", "redir https://b.test/x?y=1#z 302"),
      "# The rest",
      site("handle", "app:1"),
    ),
  ],
  [
    "a name behind forward_auth",
    block(
      "*.example.com",
      block("forward_auth sso:9091", "uri /verify", "copy_headers Remote-User"),
      "reverse_proxy app:1",
    ),
    addProxy("a.example.com", "app:3000"),
    block(
      "*.example.com",
      block("forward_auth sso:9091", "uri /verify", "copy_headers Remote-User"),
      "@a host a.example.com",
      site("handle @a"),
      "reverse_proxy app:1",
    ),
  ],
  [
    "braces around a site that had none",
    "a.example.com\n\n# App\nreverse_proxy app:3000",
    addProxy("b.example.com", "app:3000"),
    `a.example.com {\n\n\t# App\n\treverse_proxy app:3000\n}\n\n${site("b.example.com").trimEnd()}`,
  ],
  [
    "a place for more sites in a variable",
    file("{$EXTRA}\n", site("a.example.com")),
    addProxy("b.example.com", "app:3000"),
    file("{$EXTRA}\n", site("a.example.com"), site("b.example.com")),
  ],

  [
    "a backend that keeps its scheme",
    site("a.test", "h2c://app:1 # gRPC"),
    updateProxy("a.test", "app:2"),
    site("a.test", "h2c://app:2 # gRPC"),
  ],
  [
    "a backend that gains TLS",
    site("a.test", "http://app"),
    updateProxy("a.test", "https://app:8443"),
    site("a.test", "https://app:8443"),
  ],
  [
    "a backend that loses TLS",
    block(
      "a.test",
      block(
        "reverse_proxy https://app",
        block("transport http", "tls_insecure_skip_verify", "read_timeout 5s"),
      ),
    ),
    updateProxy("a.test", "app:80"),
    block("a.test", block("reverse_proxy app:80", block("transport http", "read_timeout 5s"))),
  ],
  [
    "one of several upstreams",
    site("a.test", "one:1 two:2 three:3"),
    updateProxy("a.test", "new:2", { from: "two:2" }),
    site("a.test", "one:1 new:2 three:3"),
  ],
  [
    "several upstreams by one",
    block("a.test", block("reverse_proxy one:1 two:2", "to three:3")),
    addProxy("a.test", "new:1"),
    block("a.test", block("reverse_proxy new:1")),
  ],
  [
    "dynamic upstreams by one",
    block("a.test", block("reverse_proxy", "dynamic a app 80")),
    updateProxy("a.test", "new:1"),
    block("a.test", block("reverse_proxy new:1")),
  ],
  [
    "a backend for one path",
    block("a.test", "reverse_proxy /api/* :9000", "reverse_proxy app:1"),
    updateProxy("a.test", "api:1", { from: ":9000" }),
    block("a.test", "reverse_proxy /api/* api:1", "reverse_proxy app:1"),
  ],
  [
    "a PHP backend",
    block("a.test", "php_fastcgi php:9000", "file_server"),
    updateProxy("a.test", "unix//run/php.sock"),
    block("a.test", "php_fastcgi unix//run/php.sock", "file_server"),
  ],
  [
    "one name of a block",
    site("a.test, b.test, c.test"),
    updateProxy("b.test", "new:1"),
    file(site("a.test, c.test"), site("b.test", "new:1")),
  ],
  [
    "all names of a block",
    site("a.test, b.test"),
    updateProxy("b.test", "new:1", { allNames: true }),
    site("a.test, b.test", "new:1"),
  ],
  [
    "one protocol of a name",
    site("http://a.test, https://a.test"),
    updateProxy("srv0/a.test", "new:1"),
    file(site("http://a.test"), site("https://a.test", "new:1")),
  ],
  [
    "one name with a certificate, a log and error pages",
    block(
      "a.test b.test",
      "tls /c.pem /k.pem",
      LOG,
      block("handle_errors", "respond oops"),
      "reverse_proxy app:1",
    ),
    updateProxy("a.test", "new:1"),
    file(
      ...[
        ["b.test", "app:1"],
        ["a.test", "new:1"],
      ].map(([name, to]) =>
        block(name, "tls /c.pem /k.pem", LOG, block("handle_errors", "respond oops"), `reverse_proxy ${to}`),
      ),
    ),
  ],
  [
    "a name with its own handle in a shared block",
    block("a.test b.test", "@a host a.test", site("handle @a"), site("handle")),
    updateProxy("a.test", "new:1"),
    block("a.test b.test", "@a host a.test", site("handle @a", "new:1"), site("handle")),
  ],
  [
    "one name of a matcher",
    block("*.x.test", "@a host a.x.test b.x.test", site("handle @a")),
    updateProxy("a.x.test", "new:1"),
    block(
      "*.x.test",
      "@a host b.x.test",
      `${site("handle @a")}\n@a2 host a.x.test`,
      site("handle @a2", "new:1"),
    ),
  ],
  [
    "a name that a snippet adds to a wildcard",
    file(
      block("(app)", "@{args.0} host {args.0}.x.test", site("handle @{args.0}", "{args.1}:{args.2}")),
      block("*.x.test", "import app a one 1", "import app b two 2"),
    ),
    updateProxy("b.x.test", "new:3"),
    file(
      block("(app)", "@{args.0} host {args.0}.x.test", site("handle @{args.0}", "{args.1}:{args.2}")),
      block("*.x.test", "import app a one 1", "import app b new 3"),
    ),
  ],
  [
    "a backend in a snippet that one site imports",
    file(site("(app)"), block("a.test", "import app")),
    updateProxy("a.test", "new:1"),
    file(site("(app)", "new:1"), block("a.test", "import app")),
  ],
  [
    "only the status of a redirect",
    block("a.test", "redir https://{host}/x?k={$KEY}"),
    updateRedirect("a.test", { status: 308 }),
    block("a.test", "redir https://{host}/x?k={$KEY} 308"),
  ],
  [
    "a status that is a word",
    block("a.test", "redir /old /new permanent"),
    updateRedirect("a.test", { status: 302 }),
    block("a.test", "redir /old /new temporary"),
  ],
  [
    "the handlers but not the settings",
    block(
      "a.test",
      "tls internal",
      "@api path /api/*",
      "encode gzip",
      "# App",
      "reverse_proxy @api app:1",
      LOG,
    ),
    addRedirect("a.test", "https://b.test"),
    block("a.test", "tls internal", "# App", LOG, "redir https://b.test{uri} 302"),
  ],
  ["the handlers of an empty site", "a.test { }\n", addProxy("a.test", "app:3000"), site("a.test")],

  ["the last name of a block", site("a.test,\nb.test"), removeSite("b.test"), site("a.test")],
  ["the first site", file(site("a.test"), site("b.test")), removeSite("a.test"), site("b.test")],
  ["the only site", site("a.test"), removeSite("a.test"), "\n"],
  [
    "a server, which renumbers the others",
    file(site("a.test"), site("http://b.test")),
    removeSite("a.test"),
    site("http://b.test"),
  ],
  [
    "a log, which renumbers the others",
    file(block("a.test", LOG), block("b.test", "log")),
    removeSite("a.test"),
    block("b.test", "log"),
  ],
  [
    "the only log",
    file(block("a.test", LOG), site("b.test"), block(":443", "abort")),
    removeSite("a.test"),
    file(site("b.test"), block(":443", "abort")),
  ],
  [
    "a certificate, which renumbers the others",
    file(block("a.test", "tls /a.pem /a.key"), block("b.test", "tls /b.pem /b.key")),
    removeSite("a.test"),
    block("b.test", "tls /b.pem /b.key"),
  ],
  [
    "a public site beside an internal one",
    file(EMAIL, site("a.example.com"), block("b.example.com", "tls internal")),
    removeSite("a.example.com"),
    file(EMAIL, block("b.example.com", "tls internal")),
  ],
  [
    "an internal site beside a public one",
    file(EMAIL, site("a.example.com"), site("b.localhost")),
    removeSite("b.localhost"),
    file(EMAIL, site("a.example.com")),
  ],
  [
    "a catch-all",
    file(site("http://a.test"), block(":80", "respond 404")),
    removeSite("_any"),
    site("http://a.test"),
  ],
  ["a catch-all that is alone", block(":80", "encode gzip", "respond 404"), removeSite("_any"), "\n"],
  [
    "a wildcard beside a site",
    file(site("a.x.test"), block("*.x.test", LOG, "abort")),
    removeSite("*.x.test"),
    site("a.x.test"),
  ],
];

/** Each row has a Caddyfile, a change, and the refusal. */
const REFUSALS = [
  [
    "a wildcard's certificate that another site uses",
    file(site("a.x.test"), block("*.x.test", "tls /c.pem /k.pem")),
    removeSite("*.x.test"),
    "line 4: an edit here would also change the TLS settings of a.x.test",
  ],
  [
    "an argument that other lines use too",
    file(
      block("(app)", "reverse_proxy {args.0}", "header X-Backend {args.0}"),
      block("a.test", "import app app:1"),
    ),
    updateProxy("a.test", "new:1"),
    "line 7: an edit here would also change the handlers of a.test",
  ],
  [
    "a directive that would come before the new handle",
    block("*.x.test", LOGIN, "templates", "file_server"),
    addProxy("a.x.test", "app:1"),
    "would also change the handlers of a.x.test",
  ],
  [
    "a handle that keeps requests from the new one",
    block("*.x.test", block("handle /admin/*", LOGIN), "reverse_proxy app:1"),
    addProxy("a.x.test", "app:2"),
    "would also change the handlers of a.x.test",
  ],
  [
    "a second spelling of an international name",
    site("bücher.example"),
    addProxy("bücher.example", "app:2"),
    "line 1: this block already has the name xn--bcher-kva.example",
  ],
  [
    "a matcher with more than a host",
    block("*.x.test", block("@a", "host a.x.test", "path /x"), site("handle @a")),
    removeSite("a.x.test"),
    "line 1: a.x.test has no site block",
  ],
  [
    "a line with two blocks",
    "a.test {\n} b.test {\n}\n",
    removeSite("a.test"),
    "line 1: this line holds more than one",
  ],
  [
    "a value that a Caddyfile cannot hold",
    site("a.test"),
    addProxy("b.test", 'unix//run/"app'),
    "cannot be written to a Caddyfile",
  ],
];

describe.each(caddyPrograms)("site changes in a Caddyfile on Caddy $version", (program) => {
  const open = useCaddyfileEditor(program, { KEY: "k3y-of-the-redirect" });

  test.each(EDITS)("edits %s", async (_, before, propose, after) => {
    const { adaptByApi, edit } = await open(before);
    const { files } = await edit(await adaptByApi(), propose);
    expect(files[0].after.toString()).toBe(after);
  });

  test.each(REFUSALS)("refuses %s", async (_, before, propose, cause) => {
    const { adaptByApi, edit, path } = await open(before);
    const refusal = await edit(await adaptByApi(), propose).catch((error) => error);
    expect(refusal.message).toContain(cause);
    expect(refusal.details.data.paste).toMatch(/\S/);
    expect(readFileSync(path, "utf8")).toBe(before);
  });

  test("gives lines to paste that work, and hold no secret of the running config", async () => {
    const before = block("a.test", "redir https://b.test/?key={$KEY}");
    const { adapt, write, context } = await open(before);
    const running = await adapt();
    const { paste } = updateRedirect("a.test", { status: 301 })(context(), running).inCaddyfile;
    expect(paste).toContain("redir https://b.test/?key=*** 301");

    const { inCaddyfile } = addProxy("new.test", "app:1")(context(), running);
    expect(inCaddyfile.isDone(running)).toBe(false);
    write({ Caddyfile: before + inCaddyfile.paste });
    expect(inCaddyfile.isDone(await adapt())).toBe(true);
  });
});
