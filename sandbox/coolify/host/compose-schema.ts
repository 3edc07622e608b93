import * as z from "zod";

const scalar = z.union([z.string(), z.number(), z.boolean()]).transform(String);
const flag = scalar.transform((text) => text === "true");
const command = z.union([z.string(), z.array(scalar)]);

/** `KEY=value` items or a mapping. A key without a value gives null. */
const pairs = z
  .union([
    z.array(z.string()).transform((items) => Object.fromEntries(items.map(splitPair))),
    z.record(z.string(), scalar.nullable()),
  ])
  .default({});

function splitPair(item: string): [string, string | null] {
  const at = item.indexOf("=");
  return at < 0 ? [item, null] : [item.slice(0, at), item.slice(at + 1)];
}

/** A list of names, or a mapping from names to their options. */
function named<Options extends z.ZodType>(options: Options) {
  return z.preprocess(
    (value) => (Array.isArray(value) ? Object.fromEntries(value.map((name) => [name, null])) : value),
    z.record(z.string(), options.nullable()).default({}),
  );
}

const duration = z.string().regex(/^(0|([\d.]+(us|ms|s|m|h))+)$/, "invalid duration");

/** An object with the keys of `shape`, those in `others` whatever their values, and `x-` extensions. */
function closed<Shape extends z.ZodRawShape>(shape: Shape, others: string) {
  const known = new Set([...Object.keys(shape), ...others.split(/\s+/)]);
  return z.looseObject(shape).superRefine((value, context) => {
    for (const key of Object.keys(value))
      if (!known.has(key) && !key.startsWith("x-"))
        context.addIssue(`additional property '${key}' not allowed`);
  });
}

const OTHER_SERVICE_KEYS = `annotations attach blkio_config cap_add cap_drop cgroup cgroup_parent configs cpu_count
  cpu_percent cpu_period cpu_quota cpu_rt_period cpu_rt_runtime cpu_shares cpus cpuset credential_spec deploy
  develop device_cgroup_rules devices dns dns_opt dns_search domainname entrypoint extends external_links
  extra_hosts gpus group_add hostname init ipc isolation label_file links logging mac_address mem_limit
  mem_reservation mem_swappiness memswap_limit models oom_kill_disable oom_score_adj pid pids_limit platform
  post_start pre_start pre_stop privileged provider pull_refresh_after read_only runtime scale secrets security_opt
  shm_size stdin_open stop_grace_period stop_signal storage_opt sysctls tmpfs tty ulimits use_api_socket user
  userns_mode uts volumes_from working_dir`;

const mount = z.preprocess(
  (value) => {
    if (typeof value !== "string") return value;
    const [source = "", target] = value.split(":");
    if (target === undefined) return { type: "volume", target: source };
    return { type: /^[./~]/.test(source) ? "bind" : "volume", source, target };
  },
  closed(
    { type: z.string(), source: z.string().optional(), target: z.string() },
    "read_only consistency bind volume tmpfs image",
  ),
);

const envFile = z.preprocess(
  (value) => (typeof value === "string" ? { path: value } : value),
  z.object({ path: z.string(), required: flag.default(true) }),
);

const build = z.preprocess(
  (value) => (typeof value === "string" ? { context: value } : value),
  z.object({
    context: z.string().default("."),
    dockerfile: z.string().default("Dockerfile"),
    dockerfile_inline: z.string().optional(),
    args: pairs,
  }),
);

const service = closed(
  {
    image: z.string().optional(),
    build: build.optional(),
    pull_policy: z.string().optional(),
    container_name: z.string().optional(),
    command: command.nullish(),
    restart: z.string().default("no"),
    profiles: z.array(z.string()).default([]),
    environment: pairs,
    env_file: z.preprocess(
      (value) => (typeof value === "string" ? [value] : value),
      z.array(envFile).default([]),
    ),
    labels: pairs,
    expose: z.array(scalar).default([]),
    ports: z.array(z.union([scalar, z.object({ target: scalar, published: scalar.optional() })])).default([]),
    volumes: z.array(mount).default([]),
    network_mode: z.string().optional(),
    networks: named(z.looseObject({ aliases: z.array(z.string()).optional() })),
    depends_on: named(z.looseObject({ condition: z.string() })),
    healthcheck: z
      .looseObject({
        test: command.optional(),
        disable: flag.optional(),
        interval: duration.optional(),
        start_period: duration.optional(),
      })
      .optional(),
  },
  OTHER_SERVICE_KEYS,
);

const declarations = z
  .record(z.string(), z.looseObject({ name: z.string().optional(), external: flag.optional() }).nullable())
  .nullish();

/** The part of the Compose specification that the model acts on. Other keys only count as configuration. */
export const composeSchema = z.looseObject({
  services: z.record(z.string(), service),
  networks: declarations,
  volumes: declarations,
});

export type ComposeDocument = z.output<typeof composeSchema>;
export type ServiceDocument = z.output<typeof service>;
