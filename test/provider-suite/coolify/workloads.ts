import { BACKUP, CHILDREN, OWNERS } from "../../support/coolify-workloads.ts";

const PLACE = { name: "fresh", project_uuid: "content", server_uuid: "web-2" };
const GIT = {
  ...PLACE,
  git_repository: "https://github.com/example/shop",
  git_branch: "main",
  build_pack: "static",
};
const COMPOSE = "services:\n  web:\n    image:   'nginx:1.27'  # pinned\n";
const ENGINES = ["postgresql", "mysql", "mariadb", "mongodb", "redis", "keydb", "dragonfly", "clickhouse"];
const VOLUME = { type: "persistent", name: "data", mount_path: "/d" };
const FILE = { type: "file", mount_path: "/new.ini", content: "b=1" };
const SHOP = { uuid: "shop" };
const ANALYTICS = { uuid: "analytics" };

const planned = true;
const irreversible = true;
const stateless = true;
/** Coolify has no route that shows the result. */
const unreadable = { planned, outcome: "accepted", irreversible };
/** A restart is confirmed only if a check sees the container down, which a quick one is not. */
const restarted = { outcome: ["ok", "accepted"], irreversible, stateless };

const after = (operation, args) => (_, run) => run(operation, args);
const withNewCommit = (name) => (sim) =>
  Object.assign(sim.application(name).sim, { headCommit: "a".repeat(40) });
const previousCommit = (sim) => sim.application("shop").sim.images[1].tag;
const queueDeployment = (sim) => sim.addDeployment(sim.application("shop"), { status: "queued" });

export const workloadCases = [
  ["create_public_application", { ...GIT, is_static: true, tags: ["blue"] }, { repeat: "acts again" }],
  [
    "create_private_github_app_application",
    { ...GIT, github_app_uuid: "example-deploys" },
    { repeat: "acts again" },
  ],
  [
    "create_private_deploy_key_application",
    { ...GIT, private_key_uuid: "provisioning" },
    { repeat: "acts again" },
  ],
  [
    "create_dockerimage_application",
    { ...PLACE, docker_registry_image_name: "nginx:1.27" },
    { repeat: "acts again" },
  ],
  [
    "create_dockerfile_application",
    { ...PLACE, dockerfile: "FROM nginx", ports_exposes: "81" },
    { planned, repeat: "acts again" },
  ],
  ["update_application", { ...SHOP, domains: "A.example.com,b.example.com", use_build_server: true }],
  ["update_application", { ...SHOP, domains: null, description: "x", health_check_retries: 3 }],
  [
    "update_application",
    { ...SHOP, custom_labels: "a=b", custom_nginx_configuration: "gzip on;" },
    { planned },
  ],
  ["copy_application_routes", { uuid: "docs", from: "shop" }, { planned }],
  ["release_application_routes", SHOP, { planned }],
  ["add_application_destination", { ...SHOP, destination_uuid: "web-2" }, { planned }],
  ["remove_application_destination", { uuid: "blog", destination_uuid: "web-1" }, { planned, irreversible }],

  ["deploy_application", SHOP, { given: withNewCommit("shop"), repeat: "resends" }],
  ["rollback_application", (sim) => ({ ...SHOP, commit: previousCommit(sim) }), { repeat: "resends" }],
  ["restart_application", SHOP, { irreversible, stateless }],
  ["deploy_tag", { tag: "storefront" }, { given: withNewCommit("shop"), planned, irreversible }],
  [
    "cancel_deployment",
    (sim) => ({ uuid: sim.state.deployments.at(-1).deployment_uuid }),
    { given: queueDeployment, irreversible, stateless },
  ],
  ["deploy_application_preview", { ...SHOP, pull_request_id: 7 }, { irreversible, stateless }],
  ["delete_application_preview", { ...SHOP, pull_request_id: 7 }, unreadable],

  ...ENGINES.map((engine) => [`create_${engine}_database`, PLACE, { repeat: "acts again" }]),
  [
    "create_redis_database",
    { ...PLACE, redis_conf: "maxmemory 1gb", instant_deploy: true },
    { planned, repeat: "acts again" },
  ],
  ["update_database", { uuid: "shop-db", limits_memory: "1g" }],
  ["update_database", { uuid: "shop-db", is_public: true, public_port: 5433 }, { planned }],
  ["update_database", { uuid: "cache", redis_password: "{{generate}}" }, { planned, repeat: "acts again" }],
  ["restart_database", { uuid: "shop-db" }, { planned, ...restarted }],
  ["deploy_database", { uuid: "shop-db" }, { planned, ...restarted }],
  [
    "check_environment_copy",
    { uuid: "webshop", environment: "testing", original: "production" },
    {
      given: after("create_environment", { uuid: "webshop", name: "testing" }),
      irreversible,
      readOnly: true,
    },
  ],
  ["backup_database", { uuid: "shop-db" }, { irreversible }],
  [
    "create_database_backup",
    { uuid: "shop-db", frequency: "hourly", save_s3: true, s3_storage_uuid: "offsite" },
    { repeat: "acts again" },
  ],
  ["update_database_backup", { ...BACKUP, frequency: "weekly", database_backup_retention_amount_locally: 9 }],
  ["update_database_backup", { ...BACKUP, database_backup_retention_amount_locally: 2 }, { planned }],
  ["delete_database_backup", BACKUP, { planned, irreversible }],
  ["delete_backup_execution", { ...BACKUP, execution_uuid: "latest.dmp" }, { planned, irreversible }],

  ["create_service", { ...PLACE, type: "uptime-kuma", instant_deploy: true }, { repeat: "acts again" }],
  [
    "create_service",
    { ...PLACE, docker_compose_raw: COMPOSE, urls: [{ name: "web", url: "w.example.com" }] },
    { planned, repeat: "rejected" },
  ],
  ["update_service", { ...ANALYTICS, name: "stats", urls: [{ name: "umami", url: "s.example.com" }] }],
  ["update_service_application", { ...CHILDREN.application, url: "s.example.com" }],
  ["update_service_database", { ...CHILDREN.database, is_public: true, public_port: 5440 }, { planned }],
  ["restart_service", ANALYTICS, restarted],
  ["deploy_service", ANALYTICS, restarted],
  ...Object.entries(CHILDREN).flatMap(([part, child]) => [
    [`stop_service_${part}`, child],
    [`start_service_${part}`, child, { given: after(`stop_service_${part}`, child) }],
    [`restart_service_${part}`, child, restarted],
    [
      `restart_service_${part}`,
      child,
      { given: after(`stop_service_${part}`, child), outcome: restarted.outcome, repeat: "resends" },
    ],
  ]),

  ...Object.entries(OWNERS).flatMap(([kind, uuid]) => {
    const isService = kind === "service";
    const asGiven = isService && { as_given: true };
    const container = isService && { resource_uuid: "umami" };
    const kept = { uuid, storage_uuid: "/kept" };
    const variables = { uuid, variables: { REGION: "eu" } };
    return [
      // Several applications use the database, so stopping it takes a plan.
      [`stop_${kind}`, { uuid }, { planned: kind === "database" }],
      [`start_${kind}`, { uuid }, { given: after(`stop_${kind}`, { uuid }) }],
      [`delete_${kind}`, { uuid }, { planned, irreversible }],
      [`move_${kind}`, { uuid, project_uuid: isService ? "webshop" : "content" }],
      [`clone_${kind}`, { uuid, name: "copy" }, { planned, repeat: "acts again" }],
      [`set_${kind}_variables`, variables],
      [
        `set_${kind}_variables`,
        { uuid, variables: { REGION: "us" }, is_literal: true },
        { given: after(`set_${kind}_variables`, variables) },
      ],
      [
        `delete_${kind}_variable`,
        { uuid, key: "REGION" },
        { given: after(`set_${kind}_variables`, variables) },
      ],
      [`attach_${kind}_tag`, { uuid, tag_names: ["Blue", "Green"] }],
      [`detach_${kind}_tag`, { uuid, tag_uuid: "blue" }],
      [`create_${kind}_storage`, { uuid, ...VOLUME, ...container, ...asGiven }, { irreversible: isService }],
      [`create_${kind}_storage`, { uuid, ...FILE, ...container, ...asGiven }, { planned }],
      // Outside a service the file is recreated each time, since Coolify writes it to the server only then.
      [
        `update_${kind}_storage`,
        { path_uuid: uuid, uuid: "/app.ini", content: "a=2\n", ...asGiven },
        { planned, repeat: isService ? undefined : "resends" },
      ],
      [`delete_${kind}_storage`, { uuid, storage_uuid: "/app.ini" }, { planned, irreversible }],
      [`set_${kind}_volume_backup`, { ...kept, frequency: "weekly" }, unreadable],
      [`run_${kind}_volume_backup`, kept, unreadable],
      [`delete_${kind}_volume_backup`, kept, unreadable],
    ];
  }),

  ...["application", "service"].flatMap((kind) => {
    const uuid = OWNERS[kind];
    const task = { uuid, task_uuid: "tidy" };
    const container = kind === "service" && { container: "umami" };
    return [
      [
        `create_${kind}_task`,
        { uuid, name: "report", command: "true", frequency: "daily" },
        { planned, repeat: "acts again" },
      ],
      [`update_${kind}_task`, { ...task, enabled: false, frequency: "weekly" }, { planned }],
      [`delete_${kind}_task`, task, { planned }],
      [`run_${kind}_task`, task, { planned, irreversible }],
      [`run_${kind}_command`, { uuid, command: "true", ...container }, { planned, irreversible }],
    ];
  }),

  ["create_tag", { name: "Red" }, { repeat: "rejected" }],
  ["update_tag", { uuid: "blue", name: "navy" }],
  ["delete_tag", { uuid: "blue" }, { planned, irreversible }],

  ["restart_project", { uuid: "content" }, { planned, irreversible, stateless }],
  [
    "redeploy_project",
    { uuid: "content", environment_name: "production" },
    { given: withNewCommit("blog"), planned, repeat: "resends" },
  ],
  ["stop_all_resources", { server_uuid: "web-2" }, { planned }],
];
