import type { Fields } from "../../../core/result.ts";
import { readHistory } from "../api/deployments.ts";
import { create } from "../families/create.ts";
import { present } from "../families/definition.ts";
import { hostsIn } from "../resources/addresses.ts";
import { resolveNames } from "../workloads/lookups.ts";
import { assessPlacement, placed, placementArguments, resolvePlacement } from "../workloads/placement.ts";
import {
  applications,
  dangerOfRouting,
  domainsArgument,
  requireRepository,
  splitImage,
  withSchemes,
} from "./fields.ts";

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
function storedAsSent({ github_app_uuid, private_key_uuid, ...body }: Fields): Fields {
  const rewritten = [
    ...(body.dockerfile ? ["ports_exposes"] : []),
    ...(/[:@]/.test(`${body.docker_registry_image_name}${body.docker_registry_image_tag}`)
      ? ["docker_registry_image_name", "docker_registry_image_tag"]
      : []),
  ];
  return Object.fromEntries(Object.entries(body).filter(([name]) => !rewritten.includes(name)));
}

/** The port that an application from a Dockerfile should have, where Coolify gives it 80. */
function lostPort({ dockerfile, ports_exposes }: Fields): unknown {
  if (!dockerfile) return undefined;
  const port = ports_exposes ?? /^[ \t]*EXPOSE\s+(\d+)/im.exec(String(dockerfile))?.[1];
  return port === "80" ? undefined : port;
}

function createOperation({ route, from, keywords, danger }: Source) {
  return create(applications, {
    ...placed("application"),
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
      return { ...(await resolvePlacement(context, args)), ...withSchemes(args), ...splitImage(args) };
    },
    async foresee(context, args) {
      requireRepository(args);
      await resolveNames(context, args);
      return present([dangerOfRouting(args.domains, args.ports_exposes)]);
    },
    wanted: storedAsSent,
    assess(_, args, namesakes) {
      const generated = !args.domains && args.autogenerate_domain !== false;
      const port = lostPort(args);
      return {
        ...assessPlacement("application", args, namesakes, [
          generated && "Coolify gives it a public domain of its own making.",
          port && `Coolify routes to port 80 whatever it is told. Set ports_exposes to ${port} afterwards.`,
        ]),
        dangers: present([dangerOfRouting(args.domains || generated, args.ports_exposes)]),
      };
    },
    outcome({ ref }, row, args) {
      const target = ref("application", String(row.uuid));
      const port = lostPort(args);
      const repair = { operation: "coolify.update_application", args: { uuid: target, ports_exposes: port } };
      return {
        message: "It runs once it is deployed.",
        data: { domains: hostsIn(String(row.fqdn ?? "")) },
        next: [
          ...(port ? [{ tool: "write_operation", args: repair }] : []),
          { tool: "deploy", args: { targets: [target] } },
        ],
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
