import { timingSafeEqual } from "node:crypto";
import { Hono } from "hono";
import { deleteCookie, getCookie, setCookie } from "hono/cookie";
import * as z from "zod";
import type { Gateway } from "../gateway/gateway.ts";
import type { HttpContext } from "../gateway/host-guard.ts";
import type { App } from "../gateway/listen.ts";
import { Refusal } from "../gateway/refusal.ts";
import { SIGN_IN_LIFETIME_MS } from "../store/sign-ins.ts";
import { CSRF_HEADER } from "./contract.ts";
import { auditAction, bodyOf } from "./operator.ts";

const HOW_TO_SIGN_IN = "Run stackhand dashboard, and open the link that it prints.";

/** Includes the port, because a browser shares cookies between all ports of a host. */
function cookieName(c: HttpContext): string {
  return `stackhand_session${new URL(c.req.url).port}`;
}

function csrfTokenOf({ store }: Gateway, session: string): string {
  return store.sealer.digest(["csrf", session]);
}

/**
 * Every request, even a read, needs both the cookie and the CSRF token from the sign-in. The cookie alone is not
 * enough, because the browser also sends it to any other server on this host.
 */
export async function requireSession(gateway: Gateway, c: HttpContext): Promise<string> {
  const session = getCookie(c, cookieName(c));
  if (!session || !(await gateway.store.signIns.isOpen(session)))
    throw new Refusal(401, `This needs a signed-in operator: API keys are not accepted. ${HOW_TO_SIGN_IN}`);
  const given = Buffer.from(c.req.header(CSRF_HEADER) ?? "");
  const expected = Buffer.from(csrfTokenOf(gateway, session));
  if (given.length === expected.length && timingSafeEqual(given, expected)) return session;
  throw new Refusal(403, `The request lacks this session's ${CSRF_HEADER} header. ${HOW_TO_SIGN_IN}`);
}

export function sessionRoutes(gateway: Gateway): App {
  const { signIns } = gateway.store;
  const app: App = new Hono();

  app.post("/", async (c) => {
    const { token } = await bodyOf(c, { token: z.string().max(200) });
    const session = await gateway.auth.countingFailure(c, async () => {
      const opened = await signIns.redeem(token);
      if (opened) return opened;
      throw new Refusal(
        401,
        `This link has been used, has expired, or is another gateway's. ${HOW_TO_SIGN_IN}`,
      );
    });
    setCookie(c, cookieName(c), session, {
      httpOnly: true,
      sameSite: "Strict",
      // Use the page's origin, since a proxy may have terminated TLS.
      secure: (c.req.header("origin") ?? c.req.url).startsWith("https:"),
      maxAge: SIGN_IN_LIFETIME_MS / 1000,
    });
    auditAction(gateway, c, "sign_in");
    return c.json({ csrf: csrfTokenOf(gateway, session) });
  });

  app.delete("/", async (c) => {
    await signIns.end(await requireSession(gateway, c));
    deleteCookie(c, cookieName(c));
    return c.json({});
  });
  return app;
}
