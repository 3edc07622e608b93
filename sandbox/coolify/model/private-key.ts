import { createHash } from "node:crypto";
import { SeededRandom } from "../../kit/random.ts";
import { noText } from "./columns.ts";
import { identity, type World } from "./world.ts";

export interface PrivateKey extends ReturnType<typeof identity> {
  name: string;
  description: string | null;
  private_key: string;
  public_key: string;
  fingerprint: string;
  is_git_related: boolean;
  team_id: number;
}

export type PrivateKeyInit = Partial<PrivateKey> & { name: string };

/** Only the armour is checked: no key is parsed. */
export function looksLikePrivateKey(text: string): boolean {
  return /^-{5}BEGIN [A-Z ]*PRIVATE KEY-{5}\s.+\s-{5}END [A-Z ]*PRIVATE KEY-{5}$/s.test(text.trim());
}

/** Text in the form of a private key, which opens nothing. Each seed gives another. */
export function fakePrivateKey(seed: string): string {
  const random = new SeededRandom(`key ${seed}`);
  const armour = (edge: string) => `-----${edge} OPENSSH PRIVATE KEY-----`;
  return [armour("BEGIN"), ...Array.from({ length: 4 }, () => random.secret(70)), armour("END")].join("\n");
}

/** The public half is a hash of the text, so it changes exactly when the key does. */
export function keyColumns(text: string) {
  const private_key = text.trim();
  const sha256 = (data: string | Buffer) => createHash("sha256").update(data).digest();
  const blob = Buffer.concat([Buffer.from("\0\0\0\x0bssh-ed25519\0\0\0\x20"), sha256(private_key)]);
  return {
    private_key,
    public_key: `ssh-ed25519 ${blob.toString("base64")}`,
    fingerprint: sha256(blob).toString("base64").replace(/=+$/, ""),
  };
}

/** The first key is the Coolify host's, whose id is 0. */
export function addPrivateKey(world: World, { private_key, ...init }: PrivateKeyInit): PrivateKey {
  const row = identity(world, "private_keys");
  const key = {
    ...row,
    id: row.id - 1,
    description: noText,
    ...keyColumns(private_key ?? fakePrivateKey(row.uuid)),
    is_git_related: false,
    team_id: 0,
    ...init,
  };
  world.state.privateKeys.push(key);
  return key;
}
