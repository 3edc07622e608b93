import type { NextCall } from "../../../../core/result.ts";
import { callTo, writeCall } from "../../../../provider-api/call.ts";
import { PROJECT_LABEL } from "../../api/projects.ts";

/** A platform that creates and replaces its own containers. */
export interface Platform {
  name: "Coolify" | "the Hub" | "Swarm" | "Kubernetes";
  /** A sentence that says how to update the container through the platform. */
  howToUpdate: string;
  next?: NextCall[];
}

/** The platform that manages a container, a network or a volume with these labels. */
export function findPlatform(labels: Record<string, string>): Platform | undefined {
  const service = labels["com.docker.swarm.service.name"];
  if (service) return { name: "Swarm", howToUpdate: `Use \`docker service update\` on ${service}.` };
  if (labels["io.kubernetes.pod.name"]) return { name: "Kubernetes", howToUpdate: "Use kubectl." };

  // Older Hubs use the prefix `ci-os-hub`.
  const hubLabel = (name: string) => labels[`ci-hub.${name}`] ?? labels[`ci-os-hub.${name}`];
  const appUrn = hubLabel("appurn");
  if (appUrn) {
    const next = [writeCall(callTo("hub.update_app", { appUrn }))];
    return { name: "the Hub", howToUpdate: `Update the app ${appUrn} there.`, next };
  }
  if (hubLabel("managed")) return { name: "the Hub", howToUpdate: "Update the Hub itself." };

  if (!labels["coolify.managed"]) return undefined;
  const uuid = labels[PROJECT_LABEL];
  if (!uuid || !labels["coolify.type"]) return { name: "Coolify", howToUpdate: "Update it in Coolify." };
  const next = [{ tool: "deploy", args: { targets: [uuid] } }];
  return { name: "Coolify", howToUpdate: "Deploy it there.", next };
}

/** Whether the platform replaces a container as soon as it stops. */
export function isOrchestrator(platform: Platform | undefined): platform is Platform {
  return platform?.name === "Swarm" || platform?.name === "Kubernetes";
}
