import { type ServerOptions, type Simulator, startServer } from "../kit/server.ts";
import { createDispatcher, ENDPOINT_PATH } from "./http/dispatch.ts";
import type { App, Command, Failure, Listing, Phase } from "./model/app-types.ts";
import { type Link, type Model, OFFICIAL_STORE, type Store } from "./model/appliance.ts";
import { addKey, type Capability, type KeyInit } from "./model/keys.ts";
import { type Settings, withDefaults } from "./model/options.ts";
import * as seed from "./model/seed.ts";
import { addStore, createWorld, type HubState, restartHub, type ToolCallRecord } from "./model/world.ts";
import { addedTool, type ToolInit } from "./tools/added.ts";
import { builtInTools } from "./tools/index.ts";

export type { Agent, AppStatus, Backup, FormField } from "./model/app-types.ts";
export type { AppInit, ListingInit } from "./model/seed.ts";
export type { App, Capability, Command, HubState, KeyInit, Link, Listing, Model, Phase, Store, ToolInit };
export { OFFICIAL_STORE };

export interface HubOptions extends ServerOptions, Partial<Settings> {
  /** False is a Hub with its MCP module switched off. Later: `state.enabled`. */
  enabled?: boolean;
}

/** Wherever an app is named, its URN or its bare name will do. */
export interface HubSimulator extends Simulator {
  endpoint: string;
  /** An owner's key with the capability `full`. */
  token: string;
  /** Live: read it and change it. Operations move on with each request, `app`, `advance` and `settle`. */
  state: HubState;
  /** Each call that reached its tool, so none that was refused. */
  calls: ToolCallRecord[];

  /** Returns the raw key. By default an owner's, with the capability `write`. */
  addKey(init?: KeyInit): string;
  setCapability(key: string, capability: Capability): void;
  revoke(key: string): void;

  addStore(init: Partial<Store> & Pick<Store, "slug">): Store;
  addListing(init: seed.ListingInit): Listing;
  /** An installed app, by default running, and its listing. */
  addApp(init: seed.AppInit): App;
  addLink(init: seed.LinkInit): Link;
  addModel(init: seed.ModelInit): Model;
  /** Replaces a tool of the same name. */
  addTool(init: ToolInit): void;
  removeTool(name: string): void;
  /** Throws unless it is installed. */
  app(urnOrName: string): App;

  failNext(urnOrName: string, command: Command, failure?: string | Failure): void;
  /** Keeps the app's operations in a phase, by default `composing`, until the returned function is called. */
  hold(urnOrName: string, phase?: Phase): () => void;
  /** Forgets sessions and operations in flight. */
  restart(): void;
  /** Moves the Hub's clock ahead. */
  advance(ms: number): void;
  /** Finishes every operation that is not held. */
  settle(): void;
}

/** Starts with the official store and nothing in it. `seedDemo` fills it for the demo. */
export async function startHub(options: HubOptions = {}): Promise<HubSimulator> {
  const world = createWorld(withDefaults(options));
  const { state, scheduler } = world;
  state.enabled = options.enabled ?? true;
  const tools = new Map(builtInTools(world.settings).map((tool) => [tool.name, tool]));
  const server = await startServer(createDispatcher(world, tools), options);

  function urnFor(urnOrName: string): string {
    if (urnOrName.includes(":")) return urnOrName;
    const known = [...state.apps, ...state.listings].find(({ info }) => info.id === urnOrName);
    return known?.urn ?? `${urnOrName}:${OFFICIAL_STORE}`;
  }

  return {
    ...server,
    endpoint: server.url + ENDPOINT_PATH,
    token: addKey(world, { name: "owner", capability: "full" }),
    state,
    calls: world.calls,
    addKey: (init) => addKey(world, init),
    setCapability(raw, capability) {
      const key = state.keys.find((candidate) => candidate.raw === raw);
      if (!key) throw new Error("The simulated Hub has no such key.");
      key.capability = capability;
    },
    revoke(raw) {
      state.keys = state.keys.filter((key) => key.raw !== raw);
    },
    addStore: (init) => addStore(world, init),
    addListing: (init) => seed.addListing(world, init),
    addApp: (init) => seed.addApp(world, init),
    addLink: (init) => seed.addLink(world, init),
    addModel: (init) => seed.addModel(world, init),
    addTool: (init) => void tools.set(init.name, addedTool(init)),
    removeTool: (name) => void tools.delete(name),
    app(urnOrName) {
      scheduler.advance();
      const app = state.apps.find(({ urn }) => urn === urnFor(urnOrName));
      if (!app) throw new Error(`The simulated Hub has no installed app ${urnOrName}.`);
      return app;
    },
    failNext(urnOrName, command, reason = `The ${command} failed.`) {
      scheduler.advance();
      const failure = typeof reason === "string" ? { message: reason } : reason;
      world.plannedFailures.push({ urn: urnFor(urnOrName), command, failure });
    },
    hold(urnOrName, phase = "composing") {
      scheduler.advance();
      const hold = { urn: urnFor(urnOrName), phase };
      world.holds.add(hold);
      return () => {
        world.holds.delete(hold);
        scheduler.advance();
      };
    },
    restart() {
      scheduler.advance();
      restartHub(world);
    },
    advance: (ms) => scheduler.advance(ms),
    settle: () => scheduler.settle(),
    close() {
      world.process.abort();
      return server.close();
    },
  };
}
