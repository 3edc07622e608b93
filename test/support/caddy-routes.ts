import { once } from "node:events";
import { readFileSync } from "node:fs";
import http from "node:http";
import { text as readText } from "node:stream/consumers";
import { expect } from "vitest";
import { caddyPrograms, openCaddy, startBackend } from "./caddy.ts";

/** Each Caddy, with changes made through its API and through its Caddyfile. */
export const caddyModes = caddyPrograms.flatMap((program) =>
  ["API", "Caddyfile"].map((mode) => ({ program, mode, version: program.version })),
);

/** Linux answers on all of 127.0.0.0/8, so a request can come from a second address without leaving loopback. */
export const OUTSIDER = "127.0.0.2";

/**
 * A Caddy whose Caddyfile has `sites({ port, app, api })`, with two backends that answer with their name and the path.
 * `change` makes a write, applies its plan if it has one, expects `ok`, and reloads a Caddyfile.
 */
export async function openSites({ program, mode }, sites) {
  const echo = (name) => startBackend((request, response) => response.end(`${name} ${request.url}`));
  const [app, api] = (await Promise.all([echo("app"), echo("api")])).map(({ address }) => address);
  const stack = await openCaddy(program, {
    caddyfile: ({ port }) => sites({ port, app, api }),
    connection: mode === "Caddyfile" ? (caddy) => ({ caddyfile: caddy.file }) : undefined,
  });
  const { caddy } = stack;

  const settle = async (first) => {
    const result = first.outcome === "planned" ? await stack.apply(first) : first;
    expect(result.outcome, result.message).toBe("ok");
    if (mode === "Caddyfile") await caddy.reload();
    return result;
  };
  const change = async (operation, args) => settle(await stack.write(`caddy.${operation}`, args));

  const send = async (host, path, { from = "127.0.0.1", auth, headers }) => {
    const options = { host: "127.0.0.1", port: caddy.port, path, auth, localAddress: from, agent: false };
    const [response] = await once(http.get({ ...options, headers: { host, ...headers } }), "response");
    const text = await readText(response);
    return response.statusCode === 200 ? text : response.statusCode;
  };
  /** The text of a 200, or else the status. A request that meets a reload is sent again. */
  const visit = (host, path = "/", options = {}) =>
    send(host, path, options)
      .catch(() => send(host, path, options))
      .catch(() => "closed");

  return { ...stack, app, api, settle, change, visit, text: () => readFileSync(caddy.file, "utf8") };
}
