export const OFFICIAL_STORE = "ci-marketplace";
export const CUSTOM_STORE = "_user";

export interface Store {
  slug: string;
  name: string;
  url: string;
  enabled: boolean;
  branch: string;
  type: string;
  hash: string;
  createdAt: string;
  updatedAt: string;
}

export interface Link {
  id: number;
  title: string;
  url: string;
  description: string | null;
  iconUrl: string | null;
  isVisibleOnGuestDashboard: boolean;
  userId: number;
  createdAt: string;
  updatedAt: string;
}

export interface Model {
  id: string;
  state: "available" | "pulling" | "pulled" | "loading" | "loaded" | "pinned" | "unloading" | "error";
  backend: string;
  modality: string[];
  /** What it takes up once loaded. No tool reports it. */
  memoryMb: number;
  pullFails?: boolean;
}

export interface Backend {
  type: string;
  baseUrl: string;
  running: boolean;
  healthy: boolean;
  error?: string;
}

export interface CloudProvider {
  provider: string;
  apiKey: string;
  enabled: boolean;
  defaultModel: string;
  baseUrl?: string;
}

/** The machine and the Hub's own software, healthy and up to date. */
export function newAppliance() {
  return {
    version: "0.3.0",
    latestVersion: "0.3.0",
    autoUpdates: false,
    updateFails: false,
    localDomain: "hub.home.test",
    /** With the root domain, what public host names are made of. No tool reports them. */
    device: "attic",
    organisation: "household",
    publicDomain: "hub.example.net",
    load: {
      diskUsed: 212,
      diskSize: 931,
      percentUsed: 23,
      cpuLoad: 9,
      cpuCores: 8,
      memoryTotal: 32,
      percentUsedMemory: 38,
    },
    hardware: {
      gpu: { available: true, vendor: "nvidia", model: "Example GPU 12G", vramMb: 12_288 },
      npu: { available: false },
      ram: { totalMb: 32_768, availableMb: 20_316 },
      cpu: { arch: "amd64", cores: 8, model: "Example CPU" },
      effectiveInferenceMemoryMb: 12_288,
      tier: "medium",
    },
    registration: { phase: "locally_ready", degradedReasons: [] as string[], registered: true },
    tunnelId: null as string | null,
    logs: ["Hub started", "MCP endpoint ready"],
  };
}

export type Appliance = ReturnType<typeof newAppliance>;
