import * as z from "zod";
import { didYouMean } from "../../core/nearest.ts";
import { Problem } from "../../core/problem.ts";
import { callTo, readCall } from "../../provider-api/call.ts";
import type { Context } from "../../provider-api/context.ts";
import { diffFields } from "../../provider-kit/compare.ts";
import { callRead, defineSimpleRead } from "./api/call.ts";
import { defineRecordWrite } from "./record-write.ts";

const model = z.object({ id: z.string(), state: z.string() });
const backend = z.object({ type: z.string(), running: z.boolean() });
const cloudProvider = z.object({
  provider: z.string(),
  enabled: z.boolean(),
  configured: z.boolean(),
  defaultModel: z.string().nullish(),
  baseUrl: z.string().nullish(),
});

/** Each stage includes the ones before it. */
const STAGES = ["pulled", "loaded", "pinned"];
const IN_PROGRESS = ["pulling", "loading", "unloading"];
const VERB_BY_STATE: Record<string, ModelAction["verb"]> = { loaded: "load", pinned: "pin" };

/** A model's state, and which of the three stages that includes. The flags are missing while the state changes. */
const modelState = z.object({
  state: z.string(),
  pulled: z.boolean().optional(),
  loaded: z.boolean().optional(),
  pinned: z.boolean().optional(),
});

interface ModelAction {
  verb: "pull" | "load" | "unload" | "pin" | "unpin";
  summary: string;
  /** The stage that the model must reach (true) or leave (false). */
  wants: { pulled?: boolean; loaded?: boolean; pinned?: boolean };
  warning?: string;
}

const EVICTION_WARNING = "To make room, the Hub may unload models that are not pinned.";

const MODEL_ACTIONS: ModelAction[] = [
  { verb: "pull", summary: "Download a language model to a Hub", wants: { pulled: true } },
  {
    verb: "load",
    summary: "Load a downloaded model into a Hub's memory",
    wants: { loaded: true },
    warning: EVICTION_WARNING,
  },
  { verb: "unload", summary: "Take a model out of a Hub's memory", wants: { loaded: false } },
  {
    verb: "pin",
    summary: "Load a model on a Hub and keep it loaded",
    wants: { pinned: true },
    warning: EVICTION_WARNING,
  },
  { verb: "unpin", summary: "Let a Hub unload a pinned model when it needs room", wants: { pinned: false } },
];

async function readModel(context: Context, { modelId }: { modelId: string }) {
  const models = await callRead(context, "list_models", {}, z.array(model));
  const state = models.find(({ id }) => id === modelId)?.state;
  if (state === undefined) {
    const hint = didYouMean(
      modelId,
      models.map(({ id }) => id),
    );
    throw new Problem("not_found", `The Hub knows no model "${modelId}".${hint}`, {
      next: [readCall(callTo("hub.list_models", {}))],
    });
  }
  if (IN_PROGRESS.includes(state)) return { state };
  const stage = STAGES.indexOf(state);
  return { state, ...Object.fromEntries(STAGES.map((name, index) => [name, index <= stage])) };
}

function modelOperation({ verb, summary, wants, warning }: ModelAction) {
  return defineRecordWrite({
    tool: `${verb}_model`,
    summary,
    keywords: "llm ai inference ollama",
    effect: "write",
    args: z.strictObject({ modelId: z.string() }),
    noun: "model",
    record: modelState,
    read: readModel,
    plan(before, { modelId }, { connection }) {
      if (IN_PROGRESS.includes(before.state)) {
        throw new Problem("conflict", `${modelId} is ${before.state}. Wait for that to end.`);
      }
      return {
        title: `${verb} the model ${modelId} on ${connection.name}`,
        after: wants,
        warnings: warning ? [warning] : [],
        irreversible: verb === "pull" ? "The Hub has no tool that deletes a model." : undefined,
      };
    },
    // The Hub only replies when a download ends, so the request may time out while the download continues.
    isInProgress: ({ state }) => IN_PROGRESS.includes(state),
    inverse(before, args) {
      const back = verb === "pin" && before.loaded ? "unpin" : (VERB_BY_STATE[before.state] ?? "unload");
      return verb === "pull" ? [] : [callTo(`hub.${back}_model`, args)];
    },
  });
}

function backendOperation(verb: "start" | "stop") {
  return defineRecordWrite({
    tool: `${verb}_inference_backend`,
    summary: `Ask a Hub to ${verb} an inference backend. Release 0.3 cannot, and says how to do it`,
    keywords: "ollama vllm",
    effect: "write",
    args: z.strictObject({ backend: z.string().describe("Its type, from hub.list_inference_backends") }),
    noun: "inference backend",
    record: backend,
    async read(context, args) {
      const backends = await callRead(context, "list_inference_backends", {}, z.array(backend));
      const found = backends.find(({ type }) => type === args.backend);
      if (found) return found;
      const types = backends.map(({ type }) => type).join(", ");
      throw new Problem("not_found", `The Hub has no backend "${args.backend}". It has: ${types}.`);
    },
    plan: (_, args, { connection }) => ({
      title: `${verb} the backend ${args.backend} on ${connection.name}`,
      after: { running: verb === "start" },
    }),
  });
}

const setCloudProvider = defineRecordWrite({
  tool: "set_cloud_provider",
  summary: "Give a Hub the key of a hosted model provider, and turn it on or off",
  keywords: "llm openai anthropic",
  effect: "write",
  args: z.strictObject({
    provider: z.enum(["openai", "anthropic", "google", "github-copilot"]),
    apiKey: z.string().min(1).meta({ secret: true }),
    enabled: z.boolean(),
    baseUrl: z.url({ protocol: /^https?$/ }).optional(),
    defaultModel: z.string().optional(),
  }),
  noun: "model provider",
  record: cloudProvider.nullable(),
  async read(context, { provider }) {
    const providers = await callRead(context, "get_cloud_providers", {}, z.array(cloudProvider));
    return providers.find((each) => each.provider === provider) ?? null;
  },
  plan(before, { apiKey, ...given }, { connection }) {
    const settings = {
      baseUrl: before?.baseUrl || undefined,
      defaultModel: before?.defaultModel || undefined,
      ...given,
    };
    const isMoved = given.baseUrl !== undefined && given.baseUrl !== before?.baseUrl;
    // Most builds never report `baseUrl`, so it cannot be read back. They store it together with the other settings.
    const { baseUrl, ...readable } = settings;
    const after = { ...readable, configured: true };
    return {
      title: `set the key of ${given.provider} on ${connection.name} and turn it ${given.enabled ? "on" : "off"}`,
      after,
      diff: diffFields(before ?? {}, { ...after, baseUrl }),
      request: { ...settings, apiKey },
      dangers: [
        ...(before?.configured ? ["Replaces a key that cannot be read back."] : []),
        ...(before?.configured && !baseUrl
          ? [
              `The key goes to ${given.provider}'s own address. If the Hub has another, which it may not show, pass that as "baseUrl".`,
            ]
          : []),
        ...(isMoved ? [`The Hub then sends its apps' prompts to ${given.baseUrl}.`] : []),
      ],
      unseen: before?.configured ? "The settings are as requested. The Hub never shows the key." : undefined,
      irreversible: "The Hub neither shows nor deletes a provider's key.",
    };
  },
});

export const inferenceOperations = [
  defineSimpleRead(
    "get_hardware_profile",
    "Get a Hub's processor, memory and graphics card",
    "gpu vram ram tier",
  ),
  defineSimpleRead(
    "list_inference_backends",
    "List a Hub's inference backends and their health",
    "ollama vllm",
  ),
  defineSimpleRead("list_models", "List the language models that a Hub knows, with their state", "llm ai"),
  defineSimpleRead(
    "get_inference_status",
    "Sum up a Hub's backends, models, memory and hosted providers",
    "llm ai",
  ),
  defineSimpleRead(
    "get_memory_budget",
    "Tell how a Hub shares its memory between models and apps",
    "vram ram",
  ),
  defineSimpleRead(
    "get_cloud_providers",
    "List the hosted model providers of a Hub, without their keys",
    "llm openai",
  ),
  ...MODEL_ACTIONS.map(modelOperation),
  backendOperation("start"),
  backendOperation("stop"),
  setCloudProvider,
];
