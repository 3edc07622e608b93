import type { Model } from "../model/appliance.ts";
import { isInMemory, load, memoryBudget, pin, pull, unload, unpin } from "../model/models.ts";
import type { Build } from "../model/options.ts";
import type { World } from "../model/world.ts";
import { BOOLEAN, type Call, OK, STRING, type Tool, takes, text } from "./tool.ts";

const PROVIDERS = ["openai", "anthropic", "google", "github-copilot"];
const CATALOG_CREATED = 1_767_225_600;

function backends({ state }: World) {
  return state.backends.map((backend) => ({
    ...backend,
    modelsLoaded: state.models
      .filter((model) => model.backend === backend.type && isInMemory(model))
      .map(({ id }) => id),
  }));
}

function models({ state }: World) {
  return state.models.map(({ memoryMb, pullFails, ...model }) => ({
    ...model,
    object: "model",
    created: CATALOG_CREATED,
    owned_by: model.backend,
    local: true,
  }));
}

function cloudProviders({ state, settings }: World) {
  return state.cloudProviders.map(({ apiKey, baseUrl, ...provider }) => ({
    ...provider,
    ...(settings.reportsBaseUrl && { baseUrl }),
    configured: apiKey !== "",
  }));
}

function inferenceStatus(world: World) {
  return {
    hardwareTier: world.state.appliance.hardware.tier,
    backends: backends(world),
    models: models(world),
    memoryBudget: memoryBudget(world),
    cloudProviders: cloudProviders(world),
  };
}

function setCloudProvider({ world: { state }, args }: Call) {
  const provider = text(args.provider);
  const entry = {
    provider,
    apiKey: text(args.apiKey),
    enabled: Boolean(args.enabled),
    defaultModel: text(args.defaultModel ?? `${provider}-default`),
    baseUrl: args.baseUrl ? text(args.baseUrl) : undefined,
  };
  state.cloudProviders = [...state.cloudProviders.filter((other) => other.provider !== provider), entry];
  return OK;
}

function report(name: string, description: string, read: (world: World) => unknown): Tool {
  return { name, description, inputSchema: takes(), needs: "read", run: ({ world }) => read(world) };
}

function modelTool(name: string, description: string, act: (world: World, model: Model) => unknown): Tool {
  return {
    name,
    description,
    inputSchema: takes({ modelId: STRING }),
    needs: "write",
    gate: "always",
    run({ world, args }) {
      const model = world.state.models.find(({ id }) => id === args.modelId);
      if (!model) throw new Error(`Model ${args.modelId} is not in the catalog.`);
      return act(world, model);
    },
  };
}

/** Listed as a change, and changes nothing. */
function backendTool(action: "start" | "stop", build: Build): Tool {
  return {
    name: `hub_${action}_inference_backend`,
    description: `Asks for an inference backend to ${action}.`,
    inputSchema: takes({ backend: { ...STRING, enum: build.backends } }),
    needs: "write",
    run({ world, args }) {
      const found = world.state.backends.find(({ type }) => type === args.backend);
      if (!found) throw new Error(`Unknown backend: ${args.backend}`);
      const { type, running, healthy, baseUrl } = found;
      const message = `The Hub cannot ${action} ${type}. That is done on the host.`;
      return { supported: false, backend: type, action, running, healthy, baseUrl, message };
    },
  };
}

export function inferenceTools(build: Build): Tool[] {
  return [
    report("hub_get_hardware_profile", "Describes the hardware.", ({ state }) => state.appliance.hardware),
    report("hub_list_inference_backends", "Lists the inference backends and their health.", backends),
    backendTool("start", build),
    backendTool("stop", build),
    report("hub_list_models", "Lists the models and their state.", models),
    modelTool("hub_pull_model", "Downloads a model, and answers when that is done.", pull),
    modelTool("hub_load_model", "Loads a model into memory.", load),
    modelTool("hub_unload_model", "Takes a model out of memory.", unload),
    modelTool("hub_pin_model", "Loads a model and keeps it loaded.", pin),
    modelTool("hub_unpin_model", "Lets a model be unloaded to make room.", unpin),
    report("hub_get_inference_status", "Sums up backends, models, memory and providers.", inferenceStatus),
    report("hub_get_memory_budget", "Says how memory is shared out.", memoryBudget),
    {
      name: "hub_set_cloud_provider",
      description: "Stores the key and settings of a hosted model provider.",
      inputSchema: takes(
        { provider: { ...STRING, enum: PROVIDERS }, apiKey: STRING, enabled: BOOLEAN },
        { baseUrl: STRING, defaultModel: STRING },
      ),
      needs: "write",
      gate: "always",
      run: setCloudProvider,
    },
    report("hub_get_cloud_providers", "Lists the hosted model providers, without keys.", cloudProviders),
  ];
}
