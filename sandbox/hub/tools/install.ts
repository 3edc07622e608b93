import { isDeepStrictEqual } from "node:util";
import { isRecord } from "../../kit/exchange.ts";
import type { Json } from "../model/app-types.ts";
import { findApp, newApp, requireAppCoded, requireKnown } from "../model/apps.ts";
import { coded, invalidBody } from "../model/errors.ts";
import { checkSettings, storeForm } from "../model/form.ts";
import { formErrors } from "../model/form-fields.ts";
import { install, restart, start } from "../model/lifecycle.ts";
import { uuid } from "../model/world.ts";
import { type Call, OBJECT, type Tool, takesApp, urnOf } from "./tool.ts";

function namesCustomDomain({ form }: Json): boolean {
  return isRecord(form) && ("customDomain" in form || "customDomainTakeover" in form);
}

function installApp(call: Call) {
  const { world, key } = call;
  const { form = {} } = call.args;
  const listing = requireKnown(world, urnOf(call));
  if (!isRecord(form)) throw invalidBody();
  const errors = formErrors(listing.info, form);
  if (errors.length > 0) return { error: true, message: "The install form is not valid.", errors };

  const { arch } = world.state.appliance.hardware.cpu;
  if (!listing.info.supported_architectures.includes(arch)) {
    throw coded("APP_ERROR_ARCHITECTURE_NOT_SUPPORTED", { id: listing.urn, arch });
  }
  const installed = findApp(world, listing.urn);
  const app = installed ?? newApp(world, listing);
  checkSettings(world, key, app, form);
  storeForm(world, app, form);
  if (!installed) world.state.apps.push(app);
  return installed && installed.status !== "install_failed" ? start(world, app) : install(world, app);
}

function reconfigure(call: Call) {
  const { world, key } = call;
  const { form } = call.args;
  const app = requireAppCoded(world, urnOf(call));
  if (!isRecord(form)) throw invalidBody();
  checkSettings(world, key, app, form);
  const before = app.config;
  storeForm(world, app, form);
  if (app.status === "running" && !isDeepStrictEqual(before, app.config)) restart(world, app);
  // Not the restart's id, so it is never seen in flight.
  return { requestId: uuid(world) };
}

export const INSTALL_TOOLS: Tool[] = [
  {
    name: "hub_install_app",
    description: "Installs an app from a store, with the values of its form.",
    inputSchema: takesApp({}, { form: OBJECT }),
    needs: "write",
    escalates: namesCustomDomain,
    action: "install",
    run: installApp,
  },
  {
    name: "hub_update_app_config",
    description: "Stores a new form for an installed app.",
    inputSchema: takesApp({ form: OBJECT }),
    needs: "write",
    escalates: namesCustomDomain,
    action: "configure",
    run: reconfigure,
  },
];
