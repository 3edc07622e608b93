import * as z from "zod";
import { expectedSite } from "../../../provider-kit/site-check.ts";
import { transition } from "../config/merge.ts";

export const siteKey = z.object({ id: z.string(), server: z.string(), name: z.string() });
export type SiteKey = z.output<typeof siteKey>;

export const fileLocation = z.object({
  path: z.string(),
  connection: z.string().optional(),
  container: z.string().optional(),
});

const caddyfileWrite = z.object({
  location: fileLocation,
  /** A digest of the config that the files were compared with. */
  running: z.string(),
  /** The files that change, whole and in base64. */
  files: z.array(z.object({ path: z.string(), before: z.string(), after: z.string() })),
  /** The names of the sites that change. */
  names: z.array(z.string()),
});
export type CaddyfileWrite = z.output<typeof caddyfileWrite>;

const state = z.object({
  /** A digest of the prepared change. `send` only writes if the current config still gives the same digest. */
  premise: z.string(),
  /** Missing for a Caddyfile, which is only turned into JSON by `send`. */
  transition: transition.optional(),
  /** The write may cut this connection off from the admin API. */
  mayLockOut: z.boolean(),
  /** The site that changes, with digests of its behaviour before and after the write. */
  site: siteKey.extend({ before: z.string(), after: z.string() }).optional(),
  /** The response that a probe of the site should get. */
  visit: expectedSite.optional(),
  /** The other sites that shared the changed site's route, and stay unchanged. */
  leftBehind: z.array(siteKey).optional(),
  /** Set if the write is made in the Caddyfile. */
  caddyfile: caddyfileWrite.optional(),
});
export type WriteState = z.output<typeof state>;

/** The stored schemas of every write to the config. The receipt is the transition that was actually sent. */
export const storedConfigWrite = { state, receipt: transition };
