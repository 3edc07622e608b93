import * as build from "./model/builders.ts";
import { named } from "./model/catalogue.ts";
import { planAttachment, type Wish } from "./model/private-net.ts";
import type { LoadBalancer, Network, Server } from "./model/rows.ts";
import { addBoxSnapshot, addStorageBox, addSubaccount } from "./model/storage-box.ts";
import { insert } from "./model/table.ts";
import { createProject, createToken, type Project, type Scope, type World } from "./model/world.ts";
import { addRrset, addZone } from "./model/zone.ts";

export type HetznerProject = ReturnType<typeof openProject>;

/** A new project, its tokens, and builders that seed it without requests, Actions or checks. */
export function openProject(world: World) {
  const scope = { world, project: createProject(world) };
  const current = () => {
    world.jobs.advance();
    return scope;
  };
  const scoped =
    <Args extends unknown[], Result>(builder: (scope: Scope, ...args: Args) => Result) =>
    (...args: Args) =>
      builder(current(), ...args);

  return {
    token: createToken(scope, false),
    readOnlyToken: createToken(scope, true),
    /** Live: read it and change it. Reading this property also catches up with running Actions. */
    get project(): Project {
      return current().project;
    },
    /** These find a row by name, and throw if there is none. */
    server: (name: string) => named(current().project.servers, name),
    zone: (name: string) => named(current().project.zones, name),

    addServer: scoped(build.addServer),
    addImage: scoped(build.addImage),
    addVolume: scoped(build.addVolume),
    addPrimaryIp: scoped(build.addPrimaryIp),
    addFloatingIp: scoped(build.addFloatingIp),
    addNetwork: scoped(build.addNetwork),
    addFirewall: scoped(build.addFirewall),
    addLoadBalancer: scoped(build.addLoadBalancer),
    addCertificate: scoped(build.addCertificate),
    addSshKey: scoped(build.addSshKey),
    addPlacementGroup: scoped(build.addPlacementGroup),
    addZone: scoped(addZone),
    addRrset,
    addStorageBox: scoped(addStorageBox),
    addSubaccount: scoped(addSubaccount),
    addBoxSnapshot: scoped(addBoxSnapshot),
    attachToNetwork: (member: Server | LoadBalancer, network: Network, wish?: Wish) =>
      insert(member.private_net, planAttachment(current(), network, member.location, wish)),
  };
}
