import { describe, expect, test } from "vitest";
import { caddyPrograms } from "../../../../test/support/caddy.ts";
import { proposals, useCaddyfileEditor } from "../../../../test/support/caddyfile-editor.ts";
import { caddyfileShapes } from "../../../../test/support/caddyfiles.ts";
import { destinationOf, sitesOf, upstreamsOf } from "../config/sites.ts";
import { withSortedSets } from "./proof/settings.ts";

const ADDRESSES = {
  port: 8080,
  backend: "127.0.0.1:3000",
  globalOptions: "{\nadmin 127.0.0.1:2999\nauto_https off\nskip_install_trust\ndefault_bind 127.0.0.1\n}\n",
};
const ENV = Object.assign({}, ...caddyfileShapes.map((shape) => shape.env?.(ADDRESSES)));
const REDIRECT = "redirect (302) to https://moved.test{http.request.uri}";

/** Each change with the name that it is for, and what that name does afterwards. */
function changesFor({ site, newSite, redirect }) {
  return [
    ["add_proxy", newSite, proposals.addProxy(newSite, "127.0.0.1:4000"), "proxy to 127.0.0.1:4000"],
    ["add_redirect", newSite, proposals.addRedirect(newSite, "https://moved.test"), REDIRECT],
    [
      "update_proxy",
      site,
      proposals.updateProxy(site, "127.0.0.1:4000", { from: ADDRESSES.backend }),
      "proxy to 127.0.0.1:4000",
    ],
    ["takeover", site, proposals.addRedirect(site, "https://moved.test"), REDIRECT],
    ["remove_site", site, proposals.removeSite(site), undefined],
    [
      "update_redirect",
      redirect,
      proposals.updateRedirect(redirect, { to: "https://moved.test", status: 302 }),
      REDIRECT,
    ],
  ].filter(([, name]) => name);
}

function otherSites(config, name) {
  const others = sitesOf(config).filter((site) => site.name !== name);
  return others.map((site) => `${site.name} ${destinationOf(site)} ${upstreamsOf(site)}`).sort();
}

describe.each(caddyPrograms)("Caddyfiles of many shapes on Caddy $version", (program) => {
  const open = useCaddyfileEditor(program, ENV);

  test.each(caddyfileShapes.filter((shape) => !shape.isNewOnly || program.version !== "2.6.2"))(
    "$name",
    async (shape) => {
      const { adapt, edit, tryEdit } = await open(shape.files(ADDRESSES));
      const running = await adapt();
      for (const [change, name, propose, destination] of changesFor(shape)) {
        if (shape.refuses[change]) {
          const refusal = await edit(running, propose).catch((error) => error);
          expect(refusal.message, change).toContain(shape.refuses[change]);
          expect(refusal.message, change).toMatch(/Caddyfile, line \d+: /);
          continue;
        }
        const { config, reloaded } = await tryEdit(running, propose).catch((error) =>
          expect.fail(`${change}: ${error.message}`),
        );
        expect(withSortedSets(config), change).toEqual(withSortedSets(reloaded));
        const site = sitesOf(reloaded).find((each) => each.name === name);
        expect(site && destinationOf(site), change).toBe(destination);
        expect(otherSites(reloaded, name), change).toEqual(otherSites(running, name));
        expect(reloaded.admin, change).toEqual(running.admin);
      }
    },
  );
});
