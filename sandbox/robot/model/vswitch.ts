import type { Server } from "./server.ts";
import type { World } from "./world.ts";

export interface Member {
  server: Server;
  /** The reference says `in process`, but captured replies do not. */
  status: "ready" | "processing" | "failed";
}

export interface VSwitch {
  id: number;
  name: string;
  vlan: number;
  cancellation_date: string | null;
  members: Member[];
  subnet: { ip: string; mask: number; gateway: string }[];
  cloud_network: { id: number; ip: string; mask: number; gateway: string }[];
}

export type VSwitchInit = Partial<VSwitch> & { name: string; servers?: Server[] };

export function addVSwitch(world: World, { servers = [], ...init }: VSwitchInit): VSwitch {
  const serial = world.next("vswitch");
  const vswitch: VSwitch = {
    id: 50_000 + serial,
    vlan: 4000 + ((serial - 1) % 92),
    cancellation_date: null,
    members: servers.map((server) => ({ server, status: "ready" })),
    subnet: [],
    cloud_network: [],
    ...init,
  };
  world.state.vswitches.push(vswitch);
  return vswitch;
}
