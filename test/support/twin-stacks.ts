import { onTestFinished } from "vitest";
import { startDemo } from "../../sandbox/demo.ts";
import { SeededRandom } from "../../sandbox/kit/random.ts";
import { unruly } from "./bridge.ts";
import { caddyPrograms, plainServer, startCaddy } from "./caddy.ts";
import { startTestCloudflare } from "./cloudflare.ts";
import { openStack } from "./stack.ts";

const PLACES =
  `variable document dsn replaced database shared webhook bucket tsig rescue route header form override
  program environment label argument comment service`.split(/\s+/);

/**
 * A secret for each place. Every stretch of one mixes letters and digits, since the redactor leaves a cut-off
 * piece that reads like a word, and then the twins would differ whatever the caller asked.
 */
export function drawSecrets(seed) {
  const random = new SeededRandom(seed);
  const draw = (_, index) => {
    const pairs = Array.from(
      { length: 10 },
      () => `${random.secret(1)}${random.id(1)}${parseInt(random.hex(1), 16) % 10}`,
    );
    return pairs.join("").replace(/(?<=^.{15})/, ["", "_", "/", "+", "-"][index % 5]);
  };
  return Object.fromEntries(PLACES.map((place, index) => [place, draw(place, index)]));
}

function plantInCoolify(coolify, secrets) {
  const database = coolify.addDatabase({ name: "vault-db", password: secrets.database });
  coolify.addSharedVariable({ key: "MAIL_PASSWORD", value: secrets.shared, comment: `is ${secrets.shared}` });
  coolify.addS3Storage({ name: "vault-bucket", secret: secrets.bucket });
  const printed = ["variable", "document", "dsn", "replaced", "database", "shared"].map(
    (place) => secrets[place],
  );
  const app = coolify.addApplication({
    name: "vault",
    description: `signs with ${secrets.variable}`,
    manual_webhook_secret_github: secrets.webhook,
    env: {
      API_KEY: secrets.variable,
      SETTINGS: JSON.stringify({ user: "app", pass: secrets.document }),
      SOURCE: `app:${secrets.dsn}@tcp(db)/app`,
      SESSION_SECRET: secrets.replaced,
      DB_HOST: database.uuid,
      MAIL: "{{team.MAIL_PASSWORD}}",
    },
    sim: { logs: printed.flatMap((value) => [`using ${value}`, `cut ${value.slice(0, 14)} short`]) },
  });
  coolify.addTask(app, { name: "nightly", command: `sync --with ${secrets.variable}` });
}

function plantInHub(hub, secrets) {
  hub.addApp({
    name: "safe",
    form_fields: [{ type: "password", label: "Phrase", env_variable: "PHRASE" }],
    config: { PHRASE: secrets.form },
    userConfig: { appEnv: `SMTP_PASSWORD=${secrets.override}\n`, dockerCompose: "" },
    logs: [`using ${secrets.form}`, `using ${secrets.override}`],
    agent: {
      skill: `Sign in with ${secrets.form}.`,
      api: ({ path }) => ({ body: { path, was: secrets.form } }),
    },
  });
}

function plantInDocker(docker, { environment, label, argument }) {
  docker.addContainer({
    name: "locker",
    env: { API_KEY: environment },
    labels: { "backup.password": label },
    command: ["serve", "--token", argument],
    restart: "always",
    restarts: 20,
    exitCode: 1,
    errorLog: [environment, label, argument].map((value) => `error: cannot use ${value}`),
  });
}

function plantInCloudflare(cloudflare, secrets) {
  // Percent-encoded, as a URL's password has to be.
  const [noted, forwarded] = [secrets.comment, secrets.service].map(encodeURIComponent);
  const records = [{ name: "files", content: "192.0.2.1", comment: `sftp://deploy:${noted}@files` }];
  cloudflare.addZone({ name: "cdn.example", records });
  const ingress = [{ hostname: "wiki.cdn.example", service: `http://admin:${forwarded}@wiki` }];
  cloudflare.addTunnel({ name: "cellar", ingress });
}

function routeWith(secret, host) {
  const headers = { request: { set: { "X-Anything": [secret] } } };
  return {
    match: [{ host: [host] }],
    handle: [{ handler: "reverse_proxy", upstreams: [{ dial: "127.0.0.1:9" }], headers }],
  };
}

/** The demo data, Cloudflare, a real Caddy where one is installed and a bridged program, with `secrets` planted in them. */
export async function openTwinStack(secrets, twin) {
  const demo = await startDemo({ dockerOnServers: false });
  onTestFinished(() => demo.close());
  const { coolify, hetzner, robot, caddyui, hub, docker } = demo.simulators;
  plantInCoolify(coolify, secrets);
  plantInHub(hub, secrets);
  plantInDocker(docker, secrets);
  const cloudflare = await startTestCloudflare({ rateLimit: 1_000_000 });
  plantInCloudflare(cloudflare, secrets);
  const primary_nameservers = [{ address: "192.0.2.53", port: 53, tsig_key: secrets.tsig }];
  hetzner.addZone({ name: "vault.example", mode: "secondary", primary_nameservers });
  robot.arm(robot.state.servers[0], "rescue", { password: secrets.rescue });
  const json_data = JSON.stringify(routeWith(secrets.route, "raw.example.com"));
  caddyui.addRawRoute({ label: "raw", json_data });

  const token = [coolify.createToken(["root"]), coolify.createToken(["root"])][twin];
  const connections = {
    ...demo.connections,
    cdn: cloudflare.connection,
    tools: unruly("plain", { env: { SECRET: { tokenEnv: "PROGRAM" } } }).connection,
  };
  const program = caddyPrograms.at(-1);
  if (program) {
    const caddy = await startCaddy(program, { json: plainServer([routeWith(secrets.header, "site.test")]) });
    connections.front = { provider: "caddy", persist: "resume", url: caddy.adminUrl };
  }
  const env = { ...demo.env, DEMO_COOLIFY: token, PROGRAM: secrets.program, STACKHAND_PROBES: "off" };

  // Another process replaces a secret, which the reader can know only from the journal.
  const writer = openStack(connections, { env });
  const { change } = await writer.call("set_env", {
    targets: ["vault"],
    set: { SESSION_SECRET: "{{generate}}" },
  });
  const { STACKHAND_DATA_DIR } = writer.env;
  const reader = openStack(connections, { capability: "read", env: { ...env, STACKHAND_DATA_DIR } });
  return { reader, writer, change, token, coolify };
}
