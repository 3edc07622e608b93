/** The bcrypt hash of "open sesame", at the lowest cost. */
export const PASSWORD_HASH = "$2b$04$/8WVwAgTwSkwFZ2gd1urzuFG5Xa4asOyrutp5vwFYtomGVrnsUF8K";

const proxy = (address, backend) => `http://${address} {\n\treverse_proxy ${backend}\n}\n`;

const twoSites = ({ globalOptions, port, backend }) => `${globalOptions}
# The shop
http://shop.test:${port} {
	encode gzip # smaller pages
	reverse_proxy ${backend} {
		header_up X-Site shop
	}
}

http://old.test:${port} {
	redir https://example.com{uri} permanent
}
`;

const savedAs = (name, convert) => ({
  name,
  redirect: "old.test",
  files: (given) => ({ Caddyfile: convert(twoSites(given)) }),
});

const withOptions = (globalOptions, more) => globalOptions.replace(/\}\n$/, `${more}\n}\n`);

/**
 * Caddyfiles of different shapes, all of which can run on loopback.
 * - `files({globalOptions, adminListen, port, backend})` gives the files by relative path, and `env` the variables.
 * - `site` is a name that proxies to `backend`, and `redirect` one that redirects. `newSite` is a name to add.
 * - `refuses` gives the cause for each change that cannot be made: `add_proxy` and `add_redirect` of `newSite`;
 *   `update_proxy`, `takeover` (`add_redirect`) and `remove_site` of `site`; `update_redirect` of `redirect`.
 * - `isNewOnly`: Caddy 2.6 cannot read it. `usesTls`: the sites speak HTTPS. `status`: the answer to a visitor of `site`
 *   and `newSite`, if they do not get through to the backend.
 */
export const caddyfileShapes = [
  savedAs("tabs and comments", (text) => text),
  savedAs("two spaces", (text) => text.replaceAll("\t", "  ")),
  savedAs("CRLF", (text) => text.replaceAll("\n", "\r\n")),
  savedAs("BOM, CRLF and no final newline", (text) => `\ufeff${text.trimEnd().replaceAll("\n", "\r\n")}`),
  savedAs("no final newline", (text) => text.trimEnd()),
  savedAs("Latin-1 in a comment", (text) => Buffer.from(text.replace("The shop", "Café Müller"), "latin1")),
  {
    name: "one site without braces",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}\nhttp://shop.test:${port}\n\n# Pages are large\nencode gzip\nreverse_proxy ${backend}\n`,
    }),
  },
  {
    name: "global options only",
    site: undefined,
    usesTls: true,
    files: ({ globalOptions, port }) => ({
      Caddyfile: withOptions(globalOptions, `https_port ${port}\nlocal_certs`).replace(
        "off",
        "disable_redirects",
      ),
    }),
  },
  {
    name: "catch-all",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}\n:${port} {\n\trespond "Nothing here" 404\n}\n\n${proxy(`shop.test:${port}`, backend)}`,
    }),
  },
  {
    name: "catch-all alone",
    site: undefined,
    files: ({ globalOptions, port }) => ({
      Caddyfile: `${globalOptions}\n:${port} {\n\troot * /srv\n\tfile_server\n}\n`,
    }),
  },
  {
    name: "shared names",
    redirect: "old.test",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
http://www.shop.test:${port},
http://shop.test:${port}, http://store.test:${port} {
	header X-Frame-Options DENY
	reverse_proxy ${backend}
}

http://old.test:${port} http://older.test:${port}
{
	redir https://example.com
}
`,
    }),
  },
  {
    name: "snippets",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
(common) {
	encode gzip
	header -Server
}

http://shop.test:${port} {
	import common
	reverse_proxy http://${backend}
}

http://blog.test:${port} {
	import common
	reverse_proxy ${backend}
}
`,
    }),
  },
  {
    name: "snippet arguments",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
(local) {
	reverse_proxy 127.0.0.1:{args.0} {
		header_up X-Name {args.1}
	}
}

http://shop.test:${port} {
	import local ${backend.split(":")[1]} "The shop"
}

http://blog.test:${port} {
	import local ${backend.split(":")[1]} blog
}
`,
    }),
  },
  {
    name: "sites made by a snippet",
    refuses: { takeover: "imported in several places" },
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
(site) {
	http://{args.0}:${port} {
		reverse_proxy {args.1}
	}
}

import site shop.test ${backend}
import site blog.test ${backend}
`,
    }),
  },
  {
    name: "backend in a shared snippet",
    refuses: { update_proxy: "imported in several places" },
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
(app) {
	reverse_proxy ${backend}
}
http://shop.test:${port} {
	import app
}
http://blog.test:${port} {
	import app
}
`,
    }),
  },
  {
    name: "imports with a glob",
    redirect: "old.test",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}\nimport snippets.caddy\nimport sites/*.caddy\nimport extra/*\n`,
      "snippets.caddy": "(static) {\n    root * /srv/{args.0}\n    file_server\n}\n",
      "sites/shop.caddy": `http://shop.test:${port} {\r\n  import ../headers.conf shop\r\n  reverse_proxy ${backend}\r\n}\r\n`,
      "sites/docs.caddy": `http://docs.test:${port} {\n    import static docs\n    import ../headers.conf docs\n}`,
      "sites/old.caddy": `http://old.test:${port} {\n    redir https://example.com 307\n}\n`,
      "sites/notes.txt": "Not a Caddyfile {",
      "headers.conf": 'header X-Site "the {args.0} site"\n',
    }),
  },
  {
    name: "all sites in one imported file",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}\nimport conf/sites\n`,
      "conf/sites": `${proxy(`shop.test:${port}`, backend)}\n${proxy(`blog.test:${port}`, backend)}`,
    }),
  },
  {
    name: "wildcard with handles",
    site: "shop.apps.test",
    redirect: "old.apps.test",
    newSite: "new.apps.test",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
http://*.apps.test:${port} {
	header Strict-Transport-Security max-age=3600

	@shop host shop.apps.test store.apps.test
	handle @shop {
		reverse_proxy ${backend}
	}

	@old {
		host old.apps.test
	}
	handle @old {
		redir https://example.com
	}

	# All other names
	handle {
		abort
	}
}
`,
    }),
  },
  {
    name: "wildcard behind a login",
    site: "shop.apps.test",
    newSite: "new.apps.test",
    status: 401,
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
http://*.apps.test:${port} {
	basicauth {
		admin ${PASSWORD_HASH}
	}
	@shop host shop.apps.test
	reverse_proxy @shop ${backend}
	reverse_proxy 127.0.0.1:9
}
`,
    }),
  },
  {
    name: "wildcard with an allow-list",
    site: "shop.apps.test",
    newSite: "new.apps.test",
    refuses: {
      add_redirect: "would also change the handlers of new.apps.test",
      takeover: "would also change",
    },
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
http://*.apps.test:${port} {
	@outside not remote_ip 127.0.0.0/8
	respond @outside 403
	@shop host shop.apps.test
	reverse_proxy @shop ${backend}
	reverse_proxy 127.0.0.1:9
}
`,
    }),
  },
  {
    name: "handle_path",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
http://shop.test:${port} {
	handle_path /api/* {
		reverse_proxy 127.0.0.1:9
	}
	handle /assets/* {
		rewrite * /static{uri}
		file_server
	}
	handle {
		reverse_proxy ${backend}
	}
	handle_errors {
		respond "{err.status_code} from the shop"
	}
}
`,
    }),
  },
  {
    name: "variables",
    env: ({ port, backend }) => ({ SHOP: `http://shop.test:${port}`, APP: backend }),
    files: ({ globalOptions, port }) => ({
      Caddyfile: `${globalOptions}
{$SHOP} {
	header X-Stage "{$STAGE:in production}"
	reverse_proxy {$APP}
}

http://{$BLOG:blog.test}:${port} {
	reverse_proxy {$APP}
}
`,
    }),
  },
  {
    name: "several names in one variable",
    env: ({ port }) => ({ NAMES: `http://shop.test:${port}, http://blog.test:${port}` }),
    refuses: { update_proxy: "several names", takeover: "several names", remove_site: "several names" },
    files: ({ globalOptions, backend }) => ({
      Caddyfile: `${globalOptions}\n{$NAMES} {\n\treverse_proxy ${backend}\n}\n`,
    }),
  },
  {
    name: "path of an import in a variable",
    refuses: Object.fromEntries(
      ["add_proxy", "add_redirect", "update_proxy", "takeover", "remove_site"].map((change) => [
        change,
        "Write the path out",
      ]),
    ),
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}\nimport {$SITES:sites}/*\n`,
      "sites/shop": proxy(`shop.test:${port}`, backend),
    }),
  },
  {
    name: "quotes and continued lines",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
http://shop.test:${port} {
	@bots expression \`{header.User-Agent}.contains("bot")\`
	respond @bots "No \\"bots\\" here,
	# not even polite ones }
	thanks" 403
	reverse_proxy \\
		"${backend}"
}
`,
    }),
  },
  {
    name: "heredoc, named route and passed block",
    isNewOnly: true,
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
&(hello) {
	respond <<HTML
		<p>Hello {
		import nothing
		HTML 200
}

(app) {
	reverse_proxy {args[:]} {
		{block}
	}
}

http://hello.test:${port} {
	invoke hello
}

http://shop.test:${port} {
	import app ${backend} {
		header_up X-Site shop
	}
}

http://blog.test:${port} {
	import app ${backend} 127.0.0.1:9
}
`,
    }),
  },
  {
    name: "file_server and php_fastcgi",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
http://shop.test:${port} {
	route /files/* {
		file_server browse {
			hide .git
		}
	}
	reverse_proxy ${backend}
}

http://wiki.test:${port} {
	root * /srv/wiki
	php_fastcgi unix//run/php/php-fpm.sock
	file_server
}
`,
    }),
  },
  {
    name: "logs",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions}
http://shop.test:${port}, http://store.test:${port} {
	log {
		output discard
	}
	reverse_proxy ${backend}
}

http://blog.test:${port} {
	log {
		output stdout
		format json
	}
	reverse_proxy ${backend}
}

${proxy(`quiet.test:${port}`, backend)}`,
    }),
  },
  {
    name: "tls internal",
    usesTls: true,
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${withOptions(globalOptions, "local_certs").replace("off", "disable_redirects")}
shop.test:${port} {
	tls internal
	reverse_proxy ${backend}
}

blog.test:${port} {
	tls internal {
		protocols tls1.3
	}
	reverse_proxy ${backend}
}
`,
    }),
  },
  {
    name: "bind",
    files: ({ globalOptions, port, backend }) => ({
      Caddyfile: `${globalOptions.replace("default_bind 127.0.0.1\n", "")}
http://shop.test:${port} {
	bind 127.0.0.1
	reverse_proxy {
		to ${backend}
		lb_try_duration 1s
	}
}
`,
    }),
  },
].map((shape) => ({ site: "shop.test", newSite: "new.test", refuses: {}, ...shape }));
