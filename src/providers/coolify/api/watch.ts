import * as z from "zod";
import type { Context } from "../../../provider-api/context.ts";
import { storedContainerWatch } from "../../../provider-kit/containers/start.ts";
import { isOverdue, type Timeout } from "../../../provider-kit/deadline.ts";

/** The time that one of Coolify's background jobs usually needs: a minute by default. */
export const JOB_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 12 };

/** How long an observation must last before it counts. */
export const STABLE_TIME: Timeout = { settlePeriods: 1 };

/** Six minutes by default. Coolify refreshes a stored status every minute, and Coolify Cloud every five. */
export const STATUS_TIMEOUT: Timeout = { fixedMs: 1000, settlePeriods: 72 };

export const UNREADABLE = {
  status: "unavailable",
  message: "This token may not read, so the result cannot be checked. Give it the read ability too.",
} as const;

/** The check for a background job whose result does not show yet: pending until the timeout, and then a failure. */
export function pendingJob(context: Context, sent: { sentAt: number; delivery: string }, message: string) {
  if (!isOverdue(context, sent.sentAt, JOB_TIMEOUT)) return { status: "pending", message } as const;
  return { status: sent.delivery === "unknown" ? "untouched" : "mismatch", message } as const;
}

/** The result of requesting a workload's site. */
export const siteProbe = z.object({
  /**
   * From the worst to the least informative:
   * - `down`: the proxy has no container to pass the request to.
   * - `error`: the application itself answers with a server error.
   * - `answers`: a page, which only the application can have sent.
   * - `unclear`: an answer that the proxy also gives by itself, such as a redirect, a login or a 404.
   * - `unreachable`: the server cannot be reached from here.
   */
  state: z.enum(["down", "error", "answers", "unclear", "unreachable"]),
  /** A clause for a message, such as "https://example.com/ answers 502". */
  seen: z.string(),
});
export type SiteProbe = z.infer<typeof siteProbe>;

/** The observations of a starting workload. They are kept in the receipt, so that another process can go on checking. */
export const storedWatch = z.object({
  /** The time since which every check has found the workload up. */
  upSince: z.number().optional(),
  /** The time of the first sign that the workload is not up. */
  doubtedSince: z.number().optional(),
  restarts: z.number().optional(),
  sawDown: z.boolean().optional(),
  /** The status and its timestamp at the last check. */
  reading: z.string().optional(),
  /** The first `reading` that showed a failure. */
  faultyReading: z.string().optional(),
  /** Coolify has refreshed the status since the work was done, so the status describes the new container. */
  renewed: z.boolean().optional(),
  /** The site could not be reached. Trying again would cost a timeout at every check. */
  unreachable: siteProbe.optional(),
  containers: storedContainerWatch.optional(),
  /** Docker has shown a container that was started after the request. */
  sawNewContainer: z.boolean().optional(),
  /** The time since which Docker has shown no running container, after a stop. */
  goneSince: z.number().optional(),
});
export type Watch = z.infer<typeof storedWatch>;
