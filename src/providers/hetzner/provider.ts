import type { Provider } from "../../catalog/provider.ts";

export const provider: Provider = {
  dialect: { explain: () => ({}) },
  isSecretField: () => false,
  kinds: [],
  operations: [],
};
export const providerFor = (_?: string) => provider;
