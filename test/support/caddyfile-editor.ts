import { execFile } from "node:child_process";
import { mkdirSync, writeFileSync } from "node:fs";
import { dirname, join } from "node:path";
import { promisify } from "node:util";
import { afterAll, beforeAll } from "vitest";
import { parseDomain, parseLocation } from "../../src/provider-kit/addresses.ts";
import { dialsOf } from "../../src/provider-kit/caddy/handlers.ts";
import { locationOf } from "../../src/provider-kit/caddy/routes.ts";
import { adaptCaddyfile } from "../../src/providers/caddy/caddyfile/proof/adapt.ts";
import { editCaddyfile } from "../../src/providers/caddy/caddyfile/proof/edit-caddyfile.ts";
import { configOf } from "../../src/providers/caddy/caddyfile/proof/hidden-files.ts";
import { loadCaddyfile } from "../../src/providers/caddy/caddyfile/syntax/caddyfile.ts";
import { sitesOf } from "../../src/providers/caddy/config/sites.ts";
import { proxyAction, redirectAction } from "../../src/providers/caddy/writes/site-actions.ts";
import {
  proposeRemoval,
  proposeSiteOn,
  proposeUpdate,
} from "../../src/providers/caddy/writes/site-proposals.ts";
import { Redactor } from "../../src/redact/redactor.ts";
import { localFiles } from "../../src/transport/files/local.ts";
import { runCaddy } from "./caddy-process.ts";
import { memoryDir, openStack } from "./stack.ts";

/** Loads a Caddyfile from memory, as `/etc/caddy/Caddyfile`. `files` is its text, or files by relative path. */
export function loadFromMemory(files) {
  const given = typeof files === "string" || Buffer.isBuffer(files) ? { Caddyfile: files } : files;
  const contents = new Map(
    Object.entries(given).map(([path, content]) => [join("/etc/caddy", path), Buffer.from(content)]),
  );
  const list = async (folder) => {
    const below = [...contents.keys()].filter((path) => path.startsWith(`${folder}/`));
    return [...new Set(below.map((path) => path.slice(folder.length + 1).replace(/\/.*/, "/")))];
  };
  return loadCaddyfile({ read: async (path) => contents.get(path), list }, "/etc/caddy/Caddyfile");
}

function findSite(config, id) {
  return sitesOf(config).find((site) => site.id === id || site.name === id);
}

/** The site operations' proposals, as functions of a context and a config. `site` is a name or an id. */
export const proposals = {
  addProxy: (domain, to, server) => (context, config) =>
    proposeSiteOn(context, config, server, "caddy.add_proxy", parseDomain(domain), (chosen) =>
      proxyAction({ config, connection: context.connection, server: chosen }, to),
    ),
  addRedirect: (domain, to, server) => (context, config) =>
    proposeSiteOn(context, config, server, "caddy.add_redirect", parseDomain(domain), () =>
      redirectAction(parseLocation(to), 302),
    ),
  updateProxy:
    (id, to, { from, allNames } = {}) =>
    ({ connection }, config) => {
      const site = findSite(config, id);
      const step = site.steps.findLast(({ handler }) =>
        from ? dialsOf(handler).includes(from) : handler.handler === "reverse_proxy",
      );
      return proposeUpdate(
        config,
        site,
        step,
        proxyAction({ config, connection, server: site.server }, to, from),
        allNames,
      );
    },
  updateRedirect:
    (id, { to, status, allNames }) =>
    (_, config) => {
      const site = findSite(config, id);
      const step = site.steps.find(({ handler }) => locationOf(handler));
      const action = redirectAction(
        to ? parseLocation(to) : locationOf(step.handler),
        status ?? step.handler.status_code,
      );
      return proposeUpdate(config, site, step, action, allNames);
    },
  removeSite: (id) => (context, config) => proposeRemoval(context, config, findSite(config, id)),
};

/**
 * Starts one Caddy for a suite, which only adapts. The result writes files to a folder for one test. Their config
 * comes from `caddy adapt` and never runs, so they may name any port or domain.
 */
export function useCaddyfileEditor(program, env = {}) {
  let caddy: Awaited<ReturnType<typeof runCaddy>>;
  const cleanups = [];
  beforeAll(async () => {
    caddy = await runCaddy(program, (cleanup) => cleanups.push(cleanup), { env });
  });
  afterAll(() => Promise.all(cleanups.map((cleanup) => cleanup())));

  return async (given) => {
    const dir = memoryDir();
    const path = join(dir, "Caddyfile");
    const write = (files) => {
      for (const [name, content] of Object.entries(files)) {
        mkdirSync(dirname(join(dir, name)), { recursive: true });
        writeFileSync(join(dir, name), content);
      }
    };
    const adapt = async (config = path) => {
      const options = { cwd: dir, env: { PATH: process.env.PATH, HOME: dir, ...env }, maxBuffer: 2 ** 26 };
      return JSON.parse(
        (await promisify(execFile)(program.path, ["adapt", "--config", config], options)).stdout,
      );
    };
    write(typeof given === "string" ? { Caddyfile: given } : given);
    const { engine } = openStack({ edge: { provider: "caddy", url: caddy.adminUrl } });
    const handle = await engine.connect(engine.config.connections[0]);
    const context = () => handle.context({ redactor: new Redactor() });
    const load = () => loadCaddyfile(localFiles, path);
    /** Much quicker than starting `caddy adapt`, but no independent judge of imports or hidden files. */
    const adaptByApi = async () => configOf(await adaptCaddyfile(context(), await load()));
    const edit = async (running, propose) =>
      editCaddyfile(context(), await load(), running, propose(context(), running));

    /** Returns the edit, and what `caddy adapt` makes of the edited files. The files then have their old bytes again. */
    const tryEdit = async (running, propose) => {
      const result = await edit(running, propose);
      for (const file of result.files) writeFileSync(file.path, file.after);
      const reloaded = await adapt();
      for (const file of result.files) writeFileSync(file.path, file.before);
      return { ...result, reloaded };
    };
    return { dir, path, write, adapt, adaptByApi, context, load, edit, tryEdit };
  };
}
