import * as z from "zod";
import { Problem } from "../../../core/problem.ts";
import { readConfig } from "../api/admin-api.ts";
import { adaptCaddyfile, describesConfig } from "../caddyfile/proof/adapt.ts";
import { configOf } from "../caddyfile/proof/hidden-files.ts";
import { diffConfigs } from "../writes/config-diff.ts";
import { defineCaddyfileWrite } from "../writes/config-write.ts";
import { openCaddyfile } from "../writes/persistence/locate.ts";
import { throughCaddyfile } from "../writes/persistence/prepare.ts";
import { prepareRestore, restoreArgs } from "../writes/persistence/restore.ts";
import { prepareWrite } from "../writes/prepare-write.ts";

const reloadCaddyfile = defineCaddyfileWrite({
  id: "caddy.reload_caddyfile",
  summary: "Load the connection's Caddyfile as it is on disk; the plan shows what that changes",
  keywords: "apply edited file",
  effect: "destructive",
  method: "POST",
  path: "/config/",
  args: z.strictObject({}),
  async prepare(context) {
    const { name, caddyfile: location } = context.connection;
    if (!location)
      throw new Problem(
        "not_configured",
        `"${name}" has no "caddyfile". stackhand doctor looks for the file.`,
      );
    const snapshot = await readConfig(context);
    const running = snapshot.config;
    const open = await openCaddyfile(context, location);
    const adapted = await adaptCaddyfile(context, open.caddyfile);
    const after = describesConfig(adapted, running) ? running : configOf(adapted, running);
    const prepared = prepareWrite(context, snapshot, {
      title: `load ${location.path} on ${name}`,
      after,
      diff: diffConfigs(context, running, after),
      basis: [running, after],
    });
    return throughCaddyfile(context, open, prepared, [], [running, after]);
  },
});

const restoreCaddyfile = defineCaddyfileWrite({
  id: "caddy.restore_caddyfile",
  summary: "Take an earlier edit out of the Caddyfile, and load the result; only undo calls it",
  effect: "destructive",
  // The text is adapted before the gate, where it could read the environment and files of Caddy's host.
  undoOnly: true,
  method: "POST",
  path: "/config/",
  args: restoreArgs,
  prepare: prepareRestore,
});

export const caddyfileOperations = [reloadCaddyfile, restoreCaddyfile];
