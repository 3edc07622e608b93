export const CAPABILITIES = ["read", "write", "full"] as const;
export type Capability = (typeof CAPABILITIES)[number];

export const EFFECTS = ["read", "write", "destructive"] as const;
export type Effect = (typeof EFFECTS)[number];

export function allows(have: Capability, need: Capability): boolean {
  return CAPABILITIES.indexOf(have) >= CAPABILITIES.indexOf(need);
}

export function lowest(first: Capability, ...ceilings: (Capability | undefined)[]): Capability {
  return ceilings.reduce<Capability>((low, next) => (next && allows(low, next) ? next : low), first);
}
