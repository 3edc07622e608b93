import type { World } from "./world.ts";

export type Ability = "read" | "read:sensitive" | "write" | "write:sensitive" | "deploy" | "root";

export interface Token {
  value: string;
  abilities: Ability[];
  /** `removed` is a user who has since left the token's team. */
  role: "owner" | "admin" | "member" | "removed";
  /** The rate limit counts per user, not per token. */
  userId: number;
  /** All seed data belongs to team 0; other teams own nothing. */
  teamId: number;
  expired: boolean;
}

export type TokenOptions = Partial<Omit<Token, "value" | "abilities">>;

export function createToken(world: World, abilities: Ability[], options: TokenOptions = {}): string {
  const value = `${world.nextId("tokens")}|${world.random.secret(40)}${world.random.hex(8)}`;
  world.state.tokens.push({
    value,
    // Coolify's token form ticks `read` along with `read:sensitive`.
    abilities: abilities.includes("read:sensitive")
      ? [...new Set<Ability>(["read", ...abilities])]
      : abilities,
    role: options.role ?? "owner",
    userId: options.userId ?? 0,
    teamId: options.teamId ?? 0,
    expired: options.expired ?? false,
  });
  return value;
}

export function can(token: Token, ability: Ability): boolean {
  return token.abilities.includes("root") || token.abilities.includes(ability);
}
