import { servesContent } from "../../../provider-kit/caddy/protections.ts";
import { locationOf } from "../../../provider-kit/caddy/routes.ts";
import { type Directive, formatPaste } from "../caddyfile/edits/directives.ts";
import { isolateSite } from "../caddyfile/edits/sites.ts";
import { stepsOnServer } from "../config/guards.ts";
import { type Site, sitesOf, typeOf } from "../config/sites.ts";
import type { Proposal } from "../writes/config-write.ts";
import { formatNames } from "../writes/side-effects.ts";
import { toSiteKey } from "../writes/site-proposals.ts";
import { SiteText } from "./caddyfile-block.ts";
import { keepInOneRoute, unwrapUnneeded } from "./caddyfile-order.ts";
import { hasSameEffect } from "./caddyfile-proof.ts";
import { describePaths } from "./paths.ts";
import { changedSitesOf, otherNamesOf, type SiteTarget } from "./route-edits.ts";

export const ON_TOP =
  "above its other handle blocks. Caddy runs redir and basicauth first, unless they are in a handle block:";

/** A change to one setting of a site, such as its login. */
export interface SettingChange
  extends Pick<Proposal, "after" | "dangers" | "warnings" | "interrupts" | "expected"> {
  /** Builds the title from the ids of the sites. */
  title(ids: string): string;
  setting: string;
  /** The setting in words. Missing if the site does not have it. */
  from: string | undefined;
  to: string | undefined;
  /** Makes the change in the site's block of a Caddyfile. */
  editBlock(block: SiteText): SiteText;
  /** The block may stay shared with other names, because the edit tells them apart. */
  keepsBlock?: boolean;
  /** For a person who edits the Caddyfile: the end of the sentence "In the block of <name>, ...", and the lines. */
  paste: [instruction: string, lines?: Directive[]];
}

export function proposeSetting(target: SiteTarget, change: SettingChange): Proposal {
  const { site, allNames } = target;
  const { title, setting, from, to, editBlock, keepsBlock, paste, ...rest } = change;
  const { warnings = [], expected = { anyAnswer: true } } = rest;
  const changed = changedSitesOf(target);
  const isReached = !site.shadowed && site.conditions.length === 0;
  const why = site.shadowed ? "an earlier route takes all its requests" : "it gets only some requests";
  return {
    ...rest,
    title: title(formatNames(changed.map(({ id }) => id))),
    diff: changed.map(({ id }) => ({ field: `${id} ${setting}`, before: from, after: to })),
    basis: site.route,
    warnings: isReached ? warnings : [...warnings, `Not probed: ${why}.`],
    changedSite: toSiteKey(site),
    leftBehind: allNames ? [] : otherNamesOf(site).map(toSiteKey),
    expected: isReached ? expected : undefined,
    inCaddyfile: {
      edit(caddyfile) {
        const block = new SiteText(isolateSite(caddyfile, site, allNames || keepsBlock), site);
        return unwrapUnneeded(editBlock(keepInOneRoute(block))).caddyfile;
      },
      isDone: (adapted) => hasSameEffect(adapted, rest.after, changed),
      paste: formatPaste(`In the block of ${site.name}, ${paste[0]}`, paste[1]),
    },
  };
}

/** Names the requests for a site's name that are answered outside its route, where its guards do not run. */
export function describeUnguarded({ config, site }: SiteTarget): string[] {
  const steps = stepsOnServer(site);
  const start = steps.findIndex(({ handler }) => handler === site.steps[0]?.handler);
  const earlier = steps
    .slice(0, Math.max(start, 0))
    .filter((step) => servesContent(step) && locationOf(step.handler) === undefined);
  const isOnOtherServer = (other: Site) =>
    other.name === site.name && other.server.name !== site.server.name && !other.shadowed;
  const elsewhere = sitesOf(config).filter((other) => isOnOtherServer(other) && typeOf(other) !== "redirect");
  return [
    ...(earlier.length > 0
      ? [`This does not cover ${describePaths(earlier)}, which an earlier route for ${site.name} answers.`]
      : []),
    ...(elsewhere.length > 0
      ? [
          `${site.name} is also served by ${formatNames(elsewhere.map(({ id }) => id))}, which is another site.`,
        ]
      : []),
  ];
}
