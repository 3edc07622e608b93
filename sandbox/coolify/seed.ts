import * as log from "./jobs/build-log.ts";
import { commandFailure } from "./jobs/run.ts";
import { type Application, addApplication, imageTimestamp } from "./model/application.ts";
import { addBackup, beginExecution, endExecution } from "./model/backup.ts";
import { sqlTimestamp, timestamp } from "./model/columns.ts";
import { addDatabase, databaseUrl } from "./model/database.ts";
import { addDeployment } from "./model/deployment.ts";
import { addEnv, effectiveEnv } from "./model/env.ts";
import { addGithubApp } from "./model/git-app.ts";
import { addPrivateKey } from "./model/private-key.ts";
import { addProject } from "./model/project.ts";
import type { ResourceInit } from "./model/resource.ts";
import { addServer } from "./model/server.ts";
import { addRunningService } from "./model/service-parser.ts";
import { newMember } from "./model/team.ts";
import type { World } from "./model/world.ts";
import { seedUpkeep } from "./seed-backups.ts";

const HOUR = 3_600_000;
const ROLLOUT = [
  "Building docker image completed.",
  "Rolling update started.",
  "New container started.",
  "Removing old containers.",
  "Rolling update completed.",
];

type Placement = Pick<ResourceInit, "server" | "environment">;

/** The records that even `empty` seed data has. */
export function seedCredentials(world: World): void {
  addPrivateKey(world, { name: "localhost's key", description: "The key of the Coolify host" });
  world.state.members.push(newMember(0, "Alex Morgan", "alex@example.com", world.jobs.now));
  addGithubApp(world, { name: "example-deploys", organization: "example" });
}

export function seedMinimal(world: World): void {
  addServer(world, { name: "localhost", settings: { wildcard_domain: "https://apps.example.com" } });
  addProject(world, { name: "default" });
}

export function seedDemo(world: World): void {
  const server = (name: string, ip: string, description: string) =>
    addServer(world, { name, ip, description, settings: { wildcard_domain: `https://${name}.example.com` } });
  const production = (name: string, description: string) =>
    addProject(world, { name, description }).environments[0];

  seedWebshop(world, {
    server: server("web-1", "203.0.113.10", "Runs Coolify and the shop"),
    environment: production("webshop", "The shop and what it needs"),
  });
  seedContent(world, {
    server: server("web-2", "203.0.113.20", "Runs the content sites"),
    environment: production("content", "Blog, documentation and analytics"),
  });
  for (const application of world.state.applications) {
    application.sim.runningEnv = effectiveEnv(world.state, application, "is_runtime");
  }
  seedUpkeep(world);
}

function seedWebshop(world: World, placement: Placement): void {
  const { random, jobs } = world;
  const database = addDatabase(world, {
    name: "shop-db",
    ...placement,
    logs: [
      "LOG:  database system is ready to accept connections",
      "LOG:  checkpoint complete: wrote 42 buffers",
    ],
  });
  const schedule = addBackup(world, database, { database_backup_retention_amount_locally: 7 });
  for (const hoursAgo of [54, 30, 6]) {
    const at = jobs.now - hoursAgo * HOUR;
    endExecution(beginExecution(world, schedule, at), null, at + 9000);
  }
  const cache = addDatabase(world, { name: "cache", engine: "redis", ...placement });

  const shop = addApplication(world, {
    name: "shop",
    fqdn: "https://shop.example.com",
    ...placement,
    tags: ["storefront"],
    env: { NODE_ENV: "production", API_URL: "https://api.example.com", SESSION_SECRET: random.secret() },
    sim: {
      logs: ["Listening on port 3000", "GET / 200 18ms", "GET /products 200 41ms", "POST /cart 201 27ms"],
    },
  });
  addPastDeployment(world, shop, 120, "Add the gift card page");
  addPastDeployment(world, shop, 49, "Cache product images");
  addPastDeployment(world, shop, 5, "Fix rounding in the basket total");

  const api = addApplication(world, {
    name: "api",
    fqdn: "https://api.example.com",
    ports_exposes: "8080",
    health_check_path: "/health",
    ...placement,
    tags: ["storefront"],
    env: { NODE_ENV: "production", PORT: "8080", LOG_LEVEL: "info", DATABASE_URL: databaseUrl(database) },
    sim: { logs: ["Listening on port 8080", "Connected to the database", "GET /health 200 2ms"] },
  });
  addEnv(world, api, { key: "REDIS_URL", value: databaseUrl(cache), is_buildtime: false });
  addEnv(world, api, { key: "JWT_SECRET", value: random.secret(48), is_literal: true, is_buildtime: false });
  addEnv(world, api, { key: "PAYMENT_API_KEY", value: random.secret(32), is_shown_once: true });
  addPastDeployment(world, api, 26, "Page the orders endpoint");

  const worker = addApplication(world, {
    name: "worker",
    start_command: "node dist/worker.js",
    ...placement,
    env: { NODE_ENV: "production", DATABASE_URL: databaseUrl(database), REDIS_URL: databaseUrl(cache) },
    sim: { logs: ["Waiting for jobs", "Job send-receipt done in 312ms"] },
  });
  addPastDeployment(world, worker, 25, "Retry receipts with a back-off");

  const admin = addApplication(world, {
    name: "admin",
    fqdn: "https://admin.example.com",
    ...placement,
    env: { NODE_ENV: "production", NPM_TOKEN: random.secret(36) },
    sim: {
      deploymentOutcome: "build_fails",
      buildError: "src/pages/orders.tsx(7,29): error TS2307: Cannot find module '../lib/export-csv'.",
    },
  });
  addPastDeployment(world, admin, 72, "Filter orders by status");
  addPastDeployment(world, admin, 2, "Export orders as CSV", "failed");
}

function seedContent(world: World, placement: Placement): void {
  const blog = addApplication(world, {
    name: "blog",
    fqdn: "https://blog.example.com",
    ...placement,
    env: { NODE_ENV: "production" },
  });
  addPastDeployment(world, blog, 200, "Publish the release notes");
  const docs = addApplication(world, {
    name: "docs",
    fqdn: "https://docs.example.com",
    build_pack: "static",
    ports_exposes: "80",
    ...placement,
  });
  addPastDeployment(world, docs, 96, "Describe the returns process");

  addRunningService(world, {
    name: "analytics",
    service_type: "umami",
    ...placement,
    env: { SERVICE_PASSWORD_POSTGRES: world.random.secret(32), POSTGRES_DB: "umami" },
    applications: [
      {
        name: "umami",
        image: "ghcr.io/umami-software/umami:3.0.3",
        fqdn: "https://analytics.example.com:3000",
      },
    ],
    databases: [
      {
        name: "postgresql",
        image: "postgres:16-alpine",
        volumes: ["postgresql-data:/var/lib/postgresql/data"],
      },
    ],
  });
}

/** Pushes a commit and records how its deployment went. Add an application's oldest first. */
function addPastDeployment(
  world: World,
  application: Application,
  hoursAgo: number,
  message: string,
  status: "finished" | "failed" = "finished",
): void {
  const { sim } = application;
  const began = world.jobs.now - hoursAgo * HOUR;
  const ended = began + 74_000;
  const isFirst = !world.state.deployments.some((row) => row.sim.application === application);
  if (isFirst) sim.images = [];
  sim.headCommit = world.random.hex(40);
  sim.commitMessage = message;

  const deployment = addDeployment(world, application, {
    status,
    commit: sim.headCommit,
    commit_message: message,
    is_api: false,
    is_webhook: true,
    created_at: timestamp(began),
    updated_at: timestamp(ended),
    finished_at: sqlTimestamp(ended),
  });
  const append = (at: number, lines: log.Line[]) => log.appendLog(world.state, deployment, at, lines);
  const variables = Object.entries(effectiveEnv(world.state, application, "is_buildtime"));
  const output = log.buildOutput(deployment, status === "finished");
  append(began, [
    ...log.startLines(deployment, `${application.git_repository}:${application.git_branch}`),
    ...log.cloneLines(deployment),
    ...log.buildCommandLines(
      deployment,
      `${application.uuid}:${sim.headCommit}`,
      Object.fromEntries(variables.map(([key, value]) => [key, value ?? ""])),
    ),
    ...output.map(log.docker),
  ]);
  if (status === "failed") {
    const cause = commandFailure("bash /artifacts/build.sh", 1, output.join("\n"));
    append(ended, [...log.failureLines(cause), log.REMOVING_NEW_VERSION, ...log.shutdownLines(deployment)]);
    return;
  }
  append(ended, [...ROLLOUT.map(log.say), ...log.shutdownLines(deployment)]);
  sim.images.unshift({ tag: sim.headCommit, created_at: imageTimestamp(ended) });
  sim.currentImage = sim.headCommit;
}
