import { containerControls } from "./control/containers.ts";
import { projectControls } from "./control/projects.ts";
import { networkWrites } from "./networks.ts";

export const writes = [...containerControls, ...projectControls, ...networkWrites];
