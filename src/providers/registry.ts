import type { ProviderEntry } from "../catalog/provider.ts";
import { caddy } from "./caddy/entry.ts";
import { coolify } from "./coolify/entry.ts";

export const providers: ProviderEntry[] = [coolify, caddy];
