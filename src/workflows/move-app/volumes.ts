import { Problem } from "../../core/problem.ts";
import type { ConnectionHandle } from "../../engine/runtime/connection-handle.ts";
import type { StepRequest } from "../../engine/steps/types.ts";
import { callTo } from "../../provider-api/call.ts";
import { unusedName } from "../../provider-kit/unused-name.ts";
import { enginesAt } from "../../topology/containers/engines.ts";
import type { Node } from "../../topology/node.ts";
import type { AppMove } from "./types.ts";

/** The steps that point the copy at its volumes, and those that fill them while nothing writes. */
export async function volumeSteps(move: AppMove): Promise<{ mounts: StepRequest[]; copies: StepRequest[] }> {
  const { scope, handle, relocation } = move;
  if (relocation.volumes.length === 0) return { mounts: [], copies: [] };
  const [source, target] = [await dockerOn(move, move.from), await dockerOn(move, move.to)];
  scope.requireWrite(source, "docker.copy_volume");
  const taken = (await scope.list(target, target.kind("docker_volume"), true)).map(({ name }) => name);
  // After a move there and back, the new server still has the volume of the first time.
  const volumes = relocation.volumes.map((each) => ({ ...each, copy: unusedName(each.name, taken) }));
  return {
    mounts: volumes.map(({ mount, copy }) => ({ ...mount(copy), handle })),
    copies: volumes.map(({ name, copy, mountPath }) => ({
      ...callTo("docker.copy_volume", { volume: name, from: source.name, name: copy }),
      handle: target,
      foreseen: {
        title: `copy the volume at ${mountPath} from ${source.name} to ${target.name}`,
        coversDangers: true,
      },
    })),
  };
}

function dockerOn({ scope, topology, app, relocation }: AppMove, server: Node): Promise<ConnectionHandle> {
  const known = topology.containers.enginesOf(server);
  const [engine, other] = known.length > 0 ? known : enginesAt(topology, server.resource.addresses);
  if (engine && !other) return scope.connect(engine.name);
  const [gap] = topology.gapsIn("container");
  if (gap) throw gap.problem;
  const paths = relocation.volumes.map(({ mountPath }) => mountPath);
  throw new Problem(
    "not_configured",
    `"${app.resource.name}" has data in ${paths.join(", ")}, and carrying it needs a Docker connection to ${server.resource.name}. ` +
      `To start without that data, add ${JSON.stringify(paths)} to "leave". ` +
      `A person can add the connection with: stackhand init --provider docker --url ssh://root@${server.resource.addresses[0]} --capability full`,
  );
}
