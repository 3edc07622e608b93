import { readFile } from "node:fs/promises";
import { Hono } from "hono";
import { etag } from "hono/etag";
import { secureHeaders } from "hono/secure-headers";
import type { ContentfulStatusCode } from "hono/utils/http-status";
import { Problem, ProviderProblem } from "../core/problem.ts";
import type { Reason } from "../core/result.ts";
import type { Gateway } from "../gateway/gateway.ts";
import type { App } from "../gateway/listen.ts";
import { Refusal } from "../gateway/refusal.ts";
import { bridgeRoutes } from "./routes/bridges.ts";
import { changeRoutes } from "./routes/changes.ts";
import { keyRoutes } from "./routes/keys.ts";
import { runnerRoutes } from "./routes/runner.ts";
import { statusRoutes } from "./routes/status.ts";
import { topologyRoutes } from "./routes/topology.ts";
import { requireSession, sessionRoutes } from "./session.ts";

/** Resolves to the same folder from this source file and from its chunk of the bundle. */
const BUILT = new URL("../../dist/dashboard/", import.meta.url);

const FILES = {
  "/": ["index.html", "text/html; charset=utf-8"],
  "/app.js": ["app.js", "text/javascript; charset=utf-8"],
  "/app.css": ["app.css", "text/css; charset=utf-8"],
  "/icon.svg": ["icon.svg", "image/svg+xml"],
} as const;

const STATUSES: Partial<Record<Reason, ContentfulStatusCode>> = {
  invalid_arguments: 400,
  not_configured: 400,
  not_found: 404,
  conflict: 409,
  stale: 409,
};

const securityHeaders = secureHeaders({
  contentSecurityPolicy: {
    defaultSrc: ["'none'"],
    scriptSrc: ["'self'"],
    styleSrc: ["'self'"],
    imgSrc: ["'self'"],
    connectSrc: ["'self'"],
    baseUri: ["'none'"],
    formAction: ["'none'"],
    frameAncestors: ["'none'"],
    // With no policy allowed, the browser itself refuses to turn any text into markup.
    requireTrustedTypesFor: ["'script'"],
    trustedTypes: ["'none'"],
  },
  xFrameOptions: "DENY",
  // HSTS is left to the domain's owner.
  strictTransportSecurity: false,
});

export function addDashboard(gateway: Gateway): void {
  const { app } = gateway;
  for (const [path, [name, type]] of Object.entries(FILES)) {
    app.get(path, securityHeaders, etag(), async (c) =>
      c.body(await readFile(new URL(name, BUILT), "utf8"), 200, {
        "content-type": type,
        "cache-control": "no-cache",
      }),
    );
  }
  app.route("/api/session", api(gateway).route("/", sessionRoutes(gateway)));
  app.route("/api/api-keys", signedIn(gateway).route("/", keyRoutes(gateway)));

  const own = signedIn(gateway);
  for (const routes of [statusRoutes, topologyRoutes, changeRoutes, bridgeRoutes, runnerRoutes])
    own.route("/", routes(gateway));
  app.route("/api/dashboard", own);
}

function api({ engine }: Gateway): App {
  const app: App = new Hono();
  app.use(securityHeaders, (c, next) => {
    c.header("cache-control", "no-store");
    return next();
  });
  app.onError((error) => {
    if (!(error instanceof Problem)) throw error;
    const status = error instanceof ProviderProblem ? 502 : STATUSES[error.reason];
    throw status ? new Refusal(status, engine.redactor.text(error.message)) : error;
  });
  return app;
}

function signedIn(gateway: Gateway): App {
  return api(gateway).use(async (c, next) => {
    await requireSession(gateway, c);
    await next();
  });
}
