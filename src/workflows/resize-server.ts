import * as z from "zod";
import { Problem } from "../core/problem.ts";
import { loadTopology } from "../engine/queries/load-topology.ts";
import { observeServices } from "../engine/queries/services.ts";
import type { StepRequest } from "../engine/steps/types.ts";
import { callTo } from "../provider-api/call.ts";
import { isPublic } from "../topology/addresses.ts";
import { listLocalAddresses } from "../topology/containers/engines.ts";
import { holdsAddress } from "../topology/match.ts";
import type { Node } from "../topology/node.ts";
import { findMachine } from "./machines.ts";
import { defineWorkflow } from "./operation.ts";
import { resolveServerType } from "./server-types.ts";

export const resizeServer = defineWorkflow({
  id: "stack.resize_server",
  summary: "Resize a server to a bigger or smaller type: shows price and downtime, then waits for every site",
  keywords:
    "workflow rescale scale upgrade downgrade bigger smaller larger cheaper more cpu cores ram memory " +
    "machine vm upsize downsize slow vcpu vertical oversized undersized overpaying underpowered out next size",
  mainSteps: ["hetzner.change_server_type"],
  method: "POST",
  path: "/servers/{server}/actions/change_type",
  needs: ["hetzner"],
  billed: true,
  args: z.strictObject({
    server: z.string().min(1).describe("Its name or ref, or a domain that it serves"),
    server_type: z.string().min(1).describe('"bigger", "smaller", or a type such as cx43'),
    snapshot: z.boolean().optional().describe("Take one first"),
    upgrade_disk: z.boolean().optional().describe("Also grow the disk, which cannot be undone"),
  }),

  async buildIntent(scope, { server, server_type: given, snapshot, upgrade_disk = false }) {
    const { topology } = await loadTopology(scope, { fresh: true });
    const machine = await findMachine(scope, topology, server);
    const handle = await scope.connect(machine.connection.name);
    if (!handle.operation("hetzner.change_server_type")) {
      throw new Problem(
        "unsupported",
        `${machine.ref} is not a Hetzner Cloud server, so its size is fixed. Order another, and move what runs on it.`,
      );
    }
    const server_type = await resolveServerType(scope, handle, machine.resource, given.toLowerCase());
    requireResizable(machine, server_type);

    const { id, name, status, details } = machine.resource;
    const title = `resize ${name} from ${details.type} to ${server_type}${upgrade_disk ? ", growing its disk for good" : ""}`;
    const warnings = upgrade_disk
      ? []
      : [`The disk keeps its ${details.disk_gb} GB, so that this can be undone. upgrade_disk grows it.`];
    const description = `${name} before the resize to ${server_type}`;
    // An undo leaves the snapshot, which is needed most when a resize has gone wrong.
    const first: StepRequest[] = snapshot
      ? [
          {
            handle,
            ...callTo("hetzner.create_server_image", { id, type: "snapshot", description }),
            within: true,
          },
        ]
      : [];
    if (snapshot) warnings.push("The snapshot is billed until it is deleted, also after an undo.");
    const change = { id, server_type, upgrade_disk };
    if (status === "off") {
      const danger = `Hetzner starts ${name} after the change, so what is on it runs until the last step has shut it down again.`;
      const steps: StepRequest[] = [
        ...first,
        { handle, ...callTo("hetzner.change_server_type", change), dangers: [danger] },
        { handle, ...callTo("hetzner.shutdown_server", { id }), within: true },
      ];
      return { title, steps, warnings };
    }

    const { goal, downtime } = await observeServices(topology, machine);
    const steps: StepRequest[] = [
      ...first,
      {
        handle,
        ...callTo("hetzner.change_server_type", { ...change, stop_first: true }),
        dangers: downtime,
        ensures: goal,
      },
      // Hetzner starts the server after a change that has worked, and leaves it off after one that has failed.
      { handle, ...callTo("hetzner.poweron_server", { id }), within: true, cleansUp: true },
    ];
    return { title, steps, warnings };
  },
});

function requireResizable({ resource: { name, status, details, addresses } }: Node, type: string): void {
  if (details.type === type)
    throw new Problem(
      "conflict",
      `${name} is a ${type} already. hetzner.list_server_types lists the others.`,
    );
  if (status !== "running" && status !== "off")
    throw new Problem("conflict", `${name} is ${status}. Wait until it is running or off.`);
  if (
    listLocalAddresses().some((ip) => isPublic(ip) && addresses.some((address) => holdsAddress(address, ip)))
  ) {
    throw new Problem(
      "conflict",
      `Stackhand itself runs on ${name}, so nothing would be left to start it again. Run this from another machine.`,
    );
  }
}
