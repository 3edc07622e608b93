import type { Database } from "./tables.ts";

export type SettingName = "secret_digest" | "health" | "moved_at" | "moved_from";

export async function readSetting(db: Database, name: SettingName): Promise<string | undefined> {
  return (await db.selectFrom("settings").select("value").where("name", "=", name).executeTakeFirst())?.value;
}

export async function writeSetting(db: Database, name: SettingName, value: string, { replace = true } = {}) {
  await db
    .insertInto("settings")
    .values({ name, value })
    .onConflict((conflict) =>
      replace ? conflict.column("name").doUpdateSet({ value }) : conflict.doNothing(),
    )
    .execute();
}
