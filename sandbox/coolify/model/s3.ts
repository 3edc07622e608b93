import { noText } from "./columns.ts";
import { identity, type World } from "./world.ts";

export const S3_COLUMNS = {
  name: "",
  description: noText,
  endpoint: "https://s3.example.com",
  bucket: "backups",
  region: "eu-central-1",
  key: "",
  secret: "",
  is_usable: true,
};

export type S3Storage = ReturnType<typeof identity> &
  typeof S3_COLUMNS & {
    team_id: number;
    /** While `failure` is set, validation fails with it as its message. */
    sim: { failure: string | null };
  };

export function addS3Storage(world: World, init: Partial<S3Storage>): S3Storage {
  const storage = {
    ...identity(world, "s3_storages"),
    ...S3_COLUMNS,
    key: world.random.secret(20),
    secret: world.random.secret(40),
    team_id: 0,
    sim: { failure: null },
    ...init,
  };
  world.state.s3Storages.push(storage);
  return storage;
}
