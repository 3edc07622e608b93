import type { CaddyUiSimulator } from "./index.ts";

const PUBLIC_IP = "203.0.113.30";

/** Three internal tools behind one Caddy. The rows exist at once, and are live when the promise resolves. */
export async function seedDemo(caddyUi: CaddyUiSimulator): Promise<void> {
  const { primary, state } = caddyUi;
  primary.name = "tools";
  primary.admin_url = "http://caddy:2019";
  primary.sim.publicIp = PUBLIC_IP;

  const secure = { ssl_enabled: true, ssl_forced: true };
  const tool = (name: string, forward_port: number) => ({
    domains: `${name}.example.com`,
    forward_host: name,
    forward_port,
    ...secure,
    http2_support: true,
    sim: { app: { app_status: "ok", app_code: 200, app_latency_ms: 24 } },
  });
  const certificate = caddyUi.addCertificate({ name: "wiki", domains: "wiki.example.com" });
  const rows = [
    caddyUi.addProxyHost({
      ...tool("grafana", 3000),
      websocket_support: true,
      tags: "monitoring",
    }),
    caddyUi.addProxyHost({ ...tool("wiki", 8080), certificate_id: certificate.id }),
    caddyUi.addProxyHost({ ...tool("status", 3001), tags: "monitoring" }),
    caddyUi.addRedirection({
      domains: "handbook.example.com",
      forward_scheme: "https",
      forward_domain: "wiki.example.com",
      preserve_path: true,
      ...secure,
    }),
  ];
  for (const { domains } of rows) state.dns[domains] = { ips: [PUBLIC_IP] };
  await caddyUi.sync();
}
