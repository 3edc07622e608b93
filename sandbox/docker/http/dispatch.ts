import { posix } from "node:path";
import { unescape as percentDecode } from "node:querystring";
import { type Answer, isSafeMethod } from "../../kit/exchange.ts";
import type { Dispatcher } from "../../kit/server.ts";
import { Refusal } from "../model/refusal.ts";
import type { World } from "../model/world.ts";
import type { Routes } from "./handler.ts";

export const ENGINE_VERSION = "20.10.24";
export const API_VERSION = "1.41";

const HEADERS = { "api-version": API_VERSION, ostype: "linux", server: `Docker/${ENGINE_VERSION} (linux)` };

/** The kit's router does not fit, since a placeholder here may hold slashes, as the name of an image does. */
export function createDispatcher(world: World, routes: Routes, catchUp: () => void): Dispatcher {
  const table = Object.entries(routes).map(([key, handler]) => ({
    route: key.slice(key.indexOf(" ") + 1),
    pattern: new RegExp(`^${key.replace("{name}", "(.+)")}$`, "s"),
    handler,
  }));

  return ({ method, path: rawPath, body }, raw) => {
    const [, version, path] = /^(?:\/v([\d.]+))?(.*)$/s.exec(posix.normalize(percentDecode(rawPath))) ?? [];
    const line = `${method} ${path}`;
    const match = table.find(({ pattern }) => pattern.test(line));

    async function run(): Promise<Answer> {
      let handled = false;
      try {
        if (!match) throw new Refusal(404, "page not found");
        if (version && version.localeCompare(API_VERSION, "en", { numeric: true }) > 0)
          throw new Refusal(
            400,
            `client version ${version} is too new. Maximum supported API version is ${API_VERSION}`,
          );
        catchUp();
        handled = true;
        const query = new URLSearchParams(raw.url.slice(rawPath.length));
        const name = match.pattern.exec(line)?.[1] ?? "";
        const reply = await match.handler({ world, name, query, body, bytes: raw.body });
        return { reply: { ...reply, headers: { ...HEADERS, ...reply.headers } }, handled };
      } catch (error) {
        if (!(error instanceof Refusal)) throw error;
        return {
          reply: { status: error.status, headers: HEADERS, body: { message: error.message } },
          handled,
        };
      }
    }

    const mutating = !isSafeMethod(method) && match?.route !== "/containers/{name}/wait";
    return { route: match?.route, mutating, run };
  };
}
