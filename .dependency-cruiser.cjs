/** Files in `src/<folder>` may import each other, and the paths in `allowed`. */
const only = (name, folder, allowed) => ({
  name,
  severity: "error",
  from: { path: `^src/${folder}/` },
  to: { path: "^(src|sandbox)/", pathNot: `^src/(${[`${folder}/`, ...allowed].join("|")})` },
});

const BASE = ["core/", "redact/", "transport/", "config/(types|variables|paths|pasted-tokens)"];
/** All that a provider may import. */
const CONTRACT = [...BASE, "provider-api/", "provider-kit/"];

/** The engine's folders from the bottom up. Each may only import those before it. */
const ENGINE_LAYERS = [
  "journal",
  "runtime",
  "resolve",
  "secrets",
  "queries",
  "steps",
  "output",
  "run",
  "gate",
  "changes",
];

module.exports = {
  forbidden: [
    {
      name: "no-cycles-between-files",
      severity: "error",
      from: {},
      to: { circular: true, viaOnly: { dependencyTypesNot: ["type-only"] } },
    },
    {
      name: "no-cycles-between-folders",
      severity: "error",
      scope: "folder",
      from: { path: "^src/" },
      to: { circular: true },
    },
    { name: "no-unresolved", severity: "error", from: {}, to: { couldNotResolve: true } },
    only("core-stands-alone", "core", []),
    only("redactor-stands-alone", "redact", ["core/"]),
    only("config-knows-no-provider", "config", ["core/"]),
    only("store-stands-alone", "store", ["core/"]),
    only("transport-knows-no-provider", "transport", ["core/", "redact/", "config/types"]),
    only("provider-api-needs-no-kit", "provider-api", BASE),
    only("provider-kit-knows-no-provider", "provider-kit", CONTRACT),
    only("search-knows-no-provider", "search", CONTRACT),
    only("topology-knows-no-provider", "topology", CONTRACT),
    only("engine-knows-no-provider", "engine", [...CONTRACT, "config/", "topology/", "store/"]),
    ...ENGINE_LAYERS.map((layer, index) => ({
      name: `engine-${layer}-imports-only-lower-layers`,
      severity: "error",
      from: { path: `^src/engine/${layer}/` },
      to: { path: "^src/engine/", pathNot: `^src/engine/(${ENGINE_LAYERS.slice(0, index + 1).join("|")})/` },
    })),
    {
      name: "only-the-engine-prepares-and-sends",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/engine/" },
      to: { path: "^src/engine/(steps/(?!types)|gate/|run/(run|start))" },
    },
    only("tools-know-no-provider", "tools", [
      ...CONTRACT,
      "engine/",
      "search/",
      "topology/",
      "workflows/",
      "store/(change|journal)",
    ]),
    only("workflows-import-no-provider", "workflows", [...CONTRACT, "engine/", "search/", "topology/"]),
    only("setup-knows-no-server-or-cli", "setup", [...CONTRACT, "config/", "engine/", "providers/mcp/"]),
    only("gateway-knows-no-dashboard", "gateway", [
      ...CONTRACT,
      "config/",
      "engine/",
      "mcp/",
      "store/",
      "tools/",
    ]),
    only("profiles-leave-our-tools-alone", "profiles", [
      ...CONTRACT,
      "config/",
      "engine/",
      "providers/",
      "gateway/(body|listen|refusal|settings)",
      "mcp/stdio",
      "store/keys",
    ]),
    only("pages-share-only-plain-values", "dashboard/web", ["core/", "dashboard/contract"]),
    {
      name: "profiles-load-on-request",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/profiles/[^/]+/" },
      to: { path: "^src/profiles/[^/]+/", dynamic: false },
    },
    {
      name: "providers-use-the-contract-only",
      severity: "error",
      from: { path: "^src/providers/([^/]+)/" },
      to: { path: "^(src|sandbox)/", pathNot: `^src/(providers/$1/|${CONTRACT.join("|")})` },
    },
    {
      name: "providers-use-the-transport",
      severity: "error",
      from: { path: "^src/providers/" },
      to: { dependencyTypes: ["core"], path: "^(node:)?(https?|tls|child_process)$" },
    },
    {
      name: "simulators-are-independent",
      severity: "error",
      from: { path: "^sandbox/" },
      to: { path: "^src/" },
    },
    {
      name: "only-the-demo-simulates",
      severity: "error",
      from: { path: "^src/", pathNot: "^src/cli/demo" },
      to: { path: "^sandbox/" },
    },
  ],
  options: {
    doNotFollow: { path: "node_modules" },
    exclude: { path: "\\.test\\.ts$" },
    tsPreCompilationDeps: true,
    enhancedResolveOptions: { exportsFields: ["exports"], conditionNames: ["import", "node", "default"] },
  },
};
