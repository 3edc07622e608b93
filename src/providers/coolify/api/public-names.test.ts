import { expect, test } from "vitest";
import { startTestCoolify } from "../../../../test/support/coolify.ts";
import { openStack, openStackIn } from "../../../../test/support/stack.ts";

const SEEDS = Array.from({ length: 20 }, (_, index) => `${process.env.STACKHAND_TEST_SEED ?? 1}-${index}`);
const PLACE = { project_uuid: "content", server_uuid: "web-2" };
const SECRET = "Zq81xKp42mWdT7vLb39nRc";

async function open(seed) {
  const sim = await startTestCoolify({ seed });
  return { sim, ...openStack({ apps: { provider: "coolify", url: sim.url, token: sim.token } }) };
}

test.each(SEEDS)(
  "a new application's ref and domain are whole, though its labels hold them (%s)",
  async (seed) => {
    const { sim, write, env } = await open(seed);
    const created = await write("coolify.create_dockerimage_application", {
      ...PLACE,
      name: "wiki",
      docker_registry_image_name: "registry.lab.test/site:2.0",
      ports_exposes: "3000",
      autogenerate_domain: true,
    });
    const { uuid, fqdn } = sim.application("wiki");
    const ref = `apps/application/${uuid}`;
    const domains = [new URL(fqdn).hostname];
    expect(created).toMatchObject({
      data: { ref, domains },
      next: [{ args: { targets: [ref] } }, { tool: "undo" }],
    });

    // A process that has listed nothing yet.
    const { data } = await openStackIn(env).call("get", { target: ref, view: "full" });
    expect(data).toMatchObject({ ref, uuid, fqdn, custom_labels: "***" });
  },
);

test.each(SEEDS)(
  "what variables and a compose file repeat stays readable, and their secrets do not (%s)",
  async (seed) => {
    const { sim, call } = await open(seed);
    const service = sim.service("analytics");
    const database = sim.database("shop-db").uuid;
    const domain = `web-${service.uuid}.sslip.io`;
    service.applications[0].fqdn = `https://${domain}`;
    service.docker_compose_raw += `\n# ${domain} ${database}\nx-settings:\n  SMTP_PASSWORD: analytics\n  API_TOKEN: file${SECRET}\n`;
    const variables = {
      SERVICE_FQDN_WEB: domain,
      AUTH_ORIGIN: domain,
      CACHE: `${database}:6379`,
      DATABASE_URL: `postgres://shop:url${SECRET}@${database}:5432/shop`,
      DATABASE_DSN: `host=${database} password=dsn${SECRET}`,
    };
    for (const [key, value] of Object.entries(variables)) sim.addEnv(service, { key, value });
    service.description = `${domain} ${database} url${SECRET} dsn${SECRET} file${SECRET}`;

    const { data } = await call("get", { target: "analytics", view: "full" });
    expect(data).toMatchObject({
      ref: `apps/service/${service.uuid}`,
      name: "analytics",
      description: `${domain} ${database} *** *** ***`,
    });

    // A secret that is replaced is remembered for as long as the process lasts.
    await call("set_env", { targets: ["analytics"], unset: ["DATABASE_DSN", "AUTH_ORIGIN"] });
    expect((await call("get", { target: "shop-db" })).data.ref).toBe(`apps/database/${database}`);
    expect((await call("get", { target: "analytics" })).data.domains).toContain(domain);
  },
);
