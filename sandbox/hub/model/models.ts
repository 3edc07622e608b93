import { setTimeout as sleep } from "node:timers/promises";
import type { Model } from "./appliance.ts";
import type { World } from "./world.ts";

export interface ModelOutcome {
  success: boolean;
  message: string;
}

const RESERVED = { systemReservedRamMb: 2048, dockerOverheadMb: 1024, appContainerBudgetMb: 8192 };

export function isInMemory({ state }: Model): boolean {
  return state === "loaded" || state === "pinned";
}

function isOnDisk(model: Model): boolean {
  return model.state === "pulled" || isInMemory(model);
}

function totalMb(models: Model[]): number {
  return models.reduce((sum, { memoryMb }) => sum + memoryMb, 0);
}

/** Models live in video memory when there is a GPU, else in RAM. */
export function memoryBudget({ state }: World) {
  const { gpu, ram } = state.appliance.hardware;
  const used = totalMb(state.models.filter(isInMemory));
  const pinned = totalMb(state.models.filter((model) => model.state === "pinned"));
  const vramMb = gpu.available ? gpu.vramMb : 0;
  return {
    totalVramMb: vramMb,
    totalRamMb: ram.totalMb,
    ...RESERVED,
    modelBudgetVramMb: vramMb,
    modelBudgetRamMb: Object.values(RESERVED).reduce((left, taken) => left - taken, ram.totalMb),
    modelUsedVramMb: gpu.available ? used : 0,
    modelUsedRamMb: gpu.available ? 0 : used,
    pinnedVramMb: gpu.available ? pinned : 0,
    pinnedRamMb: gpu.available ? 0 : pinned,
  };
}

/** Waits in real time, because the caller is kept waiting. A restart of the Hub ends the download. */
export async function pull(world: World, model: Model): Promise<ModelOutcome> {
  if (!isOnDisk(model)) {
    model.state = "pulling";
    try {
      await sleep(world.settings.pullMs, undefined, { signal: world.process.signal });
    } catch {
      model.state = "available";
      throw new Error(`The download of ${model.id} was interrupted.`);
    }
    model.state = model.pullFails ? "error" : "pulled";
    if (model.pullFails) throw new Error(`The download of ${model.id} failed.`);
  }
  return { success: true, message: `${model.id} is downloaded.` };
}

/** Makes room by unloading models that are not pinned. */
export function load(world: World, model: Model): ModelOutcome {
  if (!isInMemory(model)) {
    if (!isOnDisk(model)) throw new Error(`${model.id} has not been downloaded.`);
    const { models, backends } = world.state;
    if (!backends.some(({ type, healthy }) => type === model.backend && healthy)) {
      throw new Error(`The ${model.backend} backend does not answer.`);
    }
    const budget = memoryBudget(world);
    const roomMb = (budget.modelBudgetVramMb || budget.modelBudgetRamMb) - model.memoryMb;
    if (budget.pinnedVramMb + budget.pinnedRamMb > roomMb) {
      return { success: false, message: `There is not enough memory for ${model.id}.` };
    }
    for (const other of models.filter(({ state }) => state === "loaded")) {
      if (totalMb(models.filter(isInMemory)) > roomMb) other.state = "pulled";
    }
    model.state = "loaded";
  }
  return { success: true, message: `${model.id} is loaded.` };
}

export function unload(_world: World, model: Model): ModelOutcome {
  if (isInMemory(model)) model.state = "pulled";
  return { success: true, message: `${model.id} is unloaded.` };
}

export function pin(world: World, model: Model): ModelOutcome {
  const loaded = load(world, model);
  if (!loaded.success) return loaded;
  model.state = "pinned";
  return { success: true, message: `${model.id} is pinned.` };
}

export function unpin(_world: World, model: Model): ModelOutcome {
  if (model.state === "pinned") model.state = "loaded";
  return { success: true, message: `${model.id} is unpinned.` };
}
