import { existsSync } from "node:fs";
import { hostname, release } from "node:os";
import type { Context } from "../../../provider-api/context.ts";
import type { Info } from "../api/system.ts";

const CONTAINER_MARKERS = ["/.dockerenv", "/run/.containerenv"];

/**
 * Whether this process sees the files of the engine's host. A local socket does not prove that: it may lead to Docker
 * Desktop's virtual machine, or be mounted into Stackhand's own container, which can even share the host's name.
 */
export function isThisMachine({ connection }: Context, info: Info): boolean {
  const isInContainer = CONTAINER_MARKERS.some((path) => existsSync(path));
  return (
    connection.socketPath !== undefined &&
    info.Name === hostname() &&
    info.KernelVersion === release() &&
    existsSync(info.DockerRootDir ?? "") &&
    (!isInContainer || (info.OperatingSystem ?? "").includes("containerized"))
  );
}
