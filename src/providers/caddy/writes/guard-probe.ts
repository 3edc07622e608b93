import { servesContent } from "../../../provider-kit/caddy/protections.ts";
import type { SiteCheck } from "../../../provider-kit/site-check.ts";
import type { ProbeResult } from "../../../transport/probe.ts";
import { allowedBy, asksForLogin, isLogin, isMaintenancePage, stepsOnServer } from "../config/guards.ts";
import type { Site } from "../config/sites.ts";

const IN_PLACE = "The route is in place";

/**
 * Judges a probe that one of the site's guards should have answered. Undefined if the probe got past them, or if no
 * guard runs before all the site's handlers.
 */
export function judgeGuards(site: Site, result: ProbeResult, url: string): SiteCheck | undefined {
  const steps = stepsOnServer(site);
  const firstServing = steps.findIndex(servesContent);
  const guards = firstServing < 0 ? steps : steps.slice(0, firstServing);
  const status = result.state === "answered" ? result.status : undefined;
  const data = { url, status };

  const isRefused = guards.some(
    (step) =>
      allowedBy(step) &&
      (step.handler.abort ? result.state === "no_answer" : Number(step.handler.status_code) === status),
  );
  if (isRefused) {
    const message = `${IN_PLACE}, and ${url} ${status ? `answers ${status}` : "closes the connection"}: this machine is not on the allow-list, so Stackhand's probes are shut out.`;
    const unchecked = [{ source: "probe", message: "The answer to an allowed address was not checked." }];
    return { status: "confirmed", message, data, unchecked };
  }

  const guard = guards.find((step) => isMaintenancePage(step) || (asksForLogin(step) && step.always));
  if (!guard || status === undefined) return undefined;
  if (isMaintenancePage(guard) && status === 503)
    return {
      status: "confirmed",
      message: `${IN_PLACE}, and ${url} answers 503: the site is in maintenance.`,
      data,
    };
  // An error page may replace the login's 401 with a redirect or another error, but not with a success.
  const isPassed = isLogin(guard) ? status < 300 : isMaintenancePage(guard) && status < 400;
  if (!isPassed) return undefined;
  const message = `${IN_PLACE}, but ${url} answers ${status} instead of ${isLogin(guard) ? 401 : 503}: another route, an error page or a cache answers in its place.`;
  return { status: "mismatch", message, data };
}
