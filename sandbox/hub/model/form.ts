import type { App, Json } from "./app-types.ts";
import { coded, invalidBody } from "./errors.ts";
import { envFor, isBlank, isFqdn, isPort, withFieldDefaults } from "./form-fields.ts";
import { isAdminKey, type Key } from "./keys.ts";
import { timestamp, type World } from "./world.ts";

const SWITCHES = ["openPort", "exposed", "exposedLocal", "enableAuth", "isVisibleOnGuestDashboard"];

const SHAPES: Record<string, (value: unknown) => boolean> = {
  ...Object.fromEntries(SWITCHES.map((name) => [name, (value: unknown) => typeof value === "boolean"])),
  port: isPort,
  exposureMode: (value) => value === "local" || value === "cloudflare" || value === "tailscale",
  localSubdomain: (value) => /^[a-z0-9-]{1,63}$/i.test(String(value)),
  maxBackups: (value) => Number.isInteger(value) && Number(value) >= 0 && Number(value) <= 100,
};

/** Throws what the Hub would for the settings that it reads itself. The app's own fields are not checked. */
export function checkSettings(world: World, key: Key, app: App, form: Json): void {
  for (const [name, accepts] of Object.entries(SHAPES)) {
    if (!isBlank(form[name]) && !accepts(form[name])) throw invalidBody();
  }
  const next = settingsOf(app, form);
  if (next.customDomain !== app.customDomain && !isAdminKey(key)) throw coded("CUSTOM_DOMAIN_ROLE_REQUIRED");
  if (next.exposed && !next.domain) throw coded("APP_ERROR_DOMAIN_REQUIRED_IF_EXPOSE_APP");
  for (const domain of [next.domain, next.customDomain]) {
    if (domain && !isFqdn(domain)) throw coded("APP_ERROR_DOMAIN_NOT_VALID", { domain });
  }
  if (app.info.force_expose && !next.exposed) throw coded("APP_ERROR_APP_FORCE_EXPOSED", { id: app.urn });

  for (const other of world.state.apps.filter((candidate) => candidate !== app)) {
    const id = other.appName;
    if (next.exposed && other.exposed && next.domain && other.domain === next.domain) {
      throw coded("APP_ERROR_DOMAIN_ALREADY_IN_USE", { domain: next.domain, id });
    }
    if (next.localSubdomain && other.localSubdomain === next.localSubdomain) {
      throw coded("APP_ERROR_LOCAL_SUBDOMAIN_ALREADY_IN_USE", { subdomain: next.localSubdomain, id });
    }
    if (!isBlank(form.port) && next.openPort && other.openPort && other.port === next.port) {
      throw coded("APP_ERROR_PORT_ALREADY_IN_USE", { port: String(next.port), id });
    }
  }
}

/** Replaces the stored form: what the new one leaves out is lost or reset. */
export function storeForm(world: World, app: App, form: Json): void {
  const carried = ["enableAuth", "customDomain"].filter((name) => name in app.config);
  // It says which custom domain the caller saw, and is no setting.
  const { customDomainExpected: _, ...kept } = form;
  const config = {
    ...Object.fromEntries(carried.map((name) => [name, app.config[name]])),
    ...withFieldDefaults(app.info, structuredClone(kept)),
  };
  Object.assign(app, settingsOf(app, form), { config, updatedAt: timestamp(world) });
  app.env = envFor(app.info, config, app.env);
}

function settingsOf(app: App, form: Json) {
  const textOf = (name: string) => (isBlank(form[name]) ? null : String(form[name]));
  const exposureMode = textOf("exposureMode") ?? (form.exposedLocal === true ? "cloudflare" : "local");
  return {
    port: isBlank(form.port) ? (app.info.port ?? null) : Number(form.port),
    openPort: exposureMode === "local" || form.openPort !== false,
    exposureMode,
    exposed: app.info.exposable && form.exposed === true,
    exposedLocal: app.info.exposable && form.exposedLocal === true,
    domain: textOf("domain"),
    localSubdomain: textOf("localSubdomain"),
    publicDomain: textOf("publicDomain"),
    customDomain: "customDomain" in form ? textOf("customDomain") : app.customDomain,
    enableAuth: typeof form.enableAuth === "boolean" ? form.enableAuth : app.enableAuth,
    isVisibleOnGuestDashboard: form.isVisibleOnGuestDashboard === true,
    maxBackups: isBlank(form.maxBackups) ? null : Number(form.maxBackups),
  };
}
