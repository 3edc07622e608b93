import * as z from "zod";

export const containerArgument = z.string().min(1).meta({ kind: "container" });
export const projectArgument = z.string().min(1).meta({ kind: "compose_project" });
export const networkArgument = z.string().min(1).meta({ kind: "docker_network" });
