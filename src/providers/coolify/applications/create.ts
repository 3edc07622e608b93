import type { JsonObject } from "../../../core/result.ts";
import { domainsOf } from "../api/addresses.ts";
import { readHistory } from "../api/deployments.ts";
import { create } from "../builders/create.ts";
import { dropEmpty } from "../builders/definition.ts";
import { sameTiming } from "../builders/timing.ts";
import { resolveNames } from "../workloads/lookups.ts";
import {
  assessPlacement,
  placementArguments,
  placementHooks,
  resolvePlacement,
} from "../workloads/placement.ts";
import {
  applications,
  dangerOfRouting,
  domainsArgument,
  requireRepository,
  splitImage,
  withSchemes,
} from "./fields.ts";
import { applicationTiming, whyPortUnused } from "./timing.ts";

interface Source {
  route: string;
  from: string;
  keywords: string;
  danger?: string;
}

const SOURCES: Source[] = [
  { route: "public", from: "a public Git repository", keywords: "create_public url open source" },
  {
    route: "private-github-app",
    from: "a private GitHub repository, through a GitHub app",
    keywords: "create_github",
  },
  {
    route: "private-deploy-key",
    from: "a private Git repository, with a deploy key",
    keywords: "create_key ssh gitlab gitea",
  },
  {
    route: "dockerimage",
    from: "a Docker image",
    keywords: "create_dockerimage registry container hub ghcr prebuilt run",
  },
  {
    route: "dockerfile",
    from: "a Dockerfile",
    keywords: "create_dockerfile inline",
    danger: "It runs the caller's own code or options on the server: dockerfile.",
  },
];

/** Leaves out what Coolify rewrites, or keeps only under another id. */
function storedAsSent({ github_app_uuid, private_key_uuid, ...body }: JsonObject): JsonObject {
  const rewritten = /[:@]/.test(`${body.docker_registry_image_name}${body.docker_registry_image_tag}`)
    ? ["docker_registry_image_name", "docker_registry_image_tag"]
    : [];
  return Object.fromEntries(Object.entries(body).filter(([name]) => !rewritten.includes(name)));
}

/** What Coolify would get wrong if it were left out. */
function defaultsFor({
  build_pack,
  dockerfile,
  ports_exposes,
  autogenerate_domain = false,
}: JsonObject): JsonObject {
  // The domain that Coolify makes for a compose application routes nothing.
  if (build_pack === "dockercompose") return { autogenerate_domain: false };
  const exposed = /^[ \t]*EXPOSE\s+(\d+)/im.exec(String(dockerfile))?.[1];
  // Left out, Coolify would publish even a worker, under a domain of its own making.
  return { autogenerate_domain, ports_exposes: ports_exposes ?? (build_pack === "static" ? "80" : exposed) };
}

/** Older versions demand a port even where none is used, so such a port is no reason to refuse. */
function usedPort(args: JsonObject): JsonObject {
  return whyPortUnused(args) && !args.as_given ? { ports_exposes: "80" } : {};
}

/** A create overwrites the labels and, from a Dockerfile, the port. Sending the domains remakes the labels. */
function correctiveRequests(
  route: string,
  reply: JsonObject,
  { ports_exposes: port = "80", custom_labels }: JsonObject,
) {
  const remake = reply.domains ? { domains: reply.domains, force_domain_override: true } : {};
  const bodies = [
    route === "dockerfile" && port !== "80" && { ports_exposes: port, ...remake },
    custom_labels !== undefined && { custom_labels },
  ];
  return bodies.flatMap((args) => (args ? [{ route: "PATCH /applications/{uuid}", args }] : []));
}

function createOperation({ route, from, keywords, danger }: Source) {
  return create(applications, {
    ...placementHooks("application"),
    id: `create_${route.replaceAll("-", "_")}_application`,
    route: `POST /applications/${route}`,
    summary: `Create an application from ${from}, without deploying it`,
    keywords: `new add app ${keywords}`,
    danger,
    args: {
      // The deploy tool follows a build to its end, which Coolify gives no handle for here.
      omit: ["instant_deploy", ...(route === "dockerfile" ? ["build_pack"] : [])],
      set: { ...placementArguments, domains: domainsArgument.optional() },
    },
    async resolve(context, args) {
      requireRepository(args);
      const placement = await resolvePlacement(context, args);
      return {
        ...placement,
        ...withSchemes(args),
        ...splitImage(args),
        ...defaultsFor(args),
        ...usedPort(args),
      };
    },
    async foresee(context, args) {
      requireRepository(args);
      await resolveNames(context, args);
      return dropEmpty([dangerOfRouting(args.domains, args.ports_exposes)]);
    },
    timing: { ...applicationTiming, ...sameTiming("deployment", "github_app_uuid", "build_pack") },
    wanted: storedAsSent,
    after: (reply, args) => correctiveRequests(route, reply, args),
    assess(_, args, namesakes, given) {
      const unusedPort = whyPortUnused(given);
      const generated = !args.domains && Boolean(args.autogenerate_domain);
      return {
        ...assessPlacement("application", args, namesakes, [
          unusedPort && `ports_exposes is not used. ${unusedPort}`,
        ]),
        dangers: dropEmpty([dangerOfRouting(args.domains || generated, args.ports_exposes)]),
      };
    },
    outcome({ ref }, row) {
      const target = ref("application", String(row.uuid));
      return {
        message: "It runs once it is deployed.",
        data: { domains: domainsOf(row) },
        next: [{ tool: "deploy", args: { targets: [target] } }],
      };
    },
    async inUse(context, row) {
      const { count } = await readHistory(context, String(row.uuid), 1);
      return count > 0
        ? "It has been deployed since. Use coolify.delete_application to remove it."
        : undefined;
    },
  });
}

export const createOperations = SOURCES.map(createOperation);
