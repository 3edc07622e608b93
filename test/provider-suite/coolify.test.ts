import { startTestCoolify } from "../support/coolify.ts";
import { KEY, SECRET } from "../support/coolify-platform.ts";
import { seedWorkloadParts } from "../support/coolify-workloads.ts";
import { platformCases } from "./coolify/platform.ts";
import { workloadCases } from "./coolify/workloads.ts";
import { describeProvider, sortByJson } from "./harness.ts";

function state(sim) {
  sim.settle();
  const { applications, databases, services, tags } = sim.state;
  // The simulator gives a tag its row only when a route first asks for it.
  const attached = [...applications, ...databases, ...services].flatMap((workload) => workload.sim.tags);
  return { ...sim.state, tags: [...new Set([...tags.map(({ name }) => name), ...attached])] };
}

function normalize(key, value) {
  if (value === null) return undefined;
  if (key === "tags" || key === "envs") return sortByJson(value);
  if (key === "additional") return value.map(({ server }) => server.name);
  // Coolify stores the same labels as plain text or as base64, depending on what wrote them last.
  if (key === "custom_labels" && !value.includes("\n")) return Buffer.from(value, "base64").toString();
  return value;
}

await describeProvider("coolify", {
  async start() {
    const sim = await startTestCoolify({ stepMs: 1 });
    seedWorkloadParts(sim);
    // The cases add their own, so that a cloud provider has exactly the token that they name.
    sim.state.cloudTokens = [];
    return { sim, connection: { provider: "coolify", url: sim.url, token: sim.token } };
  },
  state,
  volatile: [
    ...["id", "uuid", "created_at", "updated_at", "last_online_at"],
    ...[
      "deployments",
      "deletions",
      "hostEffects",
      "dockerCleanups",
      "logs",
      "images",
      "builtWith",
      "buildEnv",
    ],
    // A service's `docker_compose` is regenerated at each start, and `seeded` is the simulator's own flag.
    ...["docker_compose", "seeded"],
  ],
  normalize,
  secrets: [SECRET, KEY.split("\n")[1]],
  cases: [...workloadCases, ...platformCases],
});
